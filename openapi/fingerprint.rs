//! The spec's fingerprint, shared by `build.rs` and `xtask`.

/// FNV-1a, so that users compile no build dependency. It skips CR, which git may add on checkout.
pub(crate) fn of(spec: &[u8]) -> String {
    let bytes = spec.iter().filter(|&&byte| byte != b'\r');
    let hash = bytes.fold(0xcbf2_9ce4_8422_2325_u64, |hash, &byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3)
    });
    format!("{hash:016x}")
}
