use serde::Deserialize;

/// The least that an answer must hold for a paid document not to be lost, whatever else is wrong with it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Receipt {
    pub(crate) document_id: String,
    #[serde(default)]
    pub(crate) sha256: serde_json::Value,
}

impl Receipt {
    pub(crate) fn of(body: &[u8]) -> Option<Self> {
        // Serde would also read a struct from an array.
        serde_json::from_slice(body).ok().filter(|_| body.trim_ascii_start().starts_with(b"{"))
    }
}
