// Generated from openapi/poli-page.yaml by `cargo xtask codegen`. Do not edit.

//! The types that the API sends and receives.
#![allow(
    clippy::enum_variant_names,
    clippy::large_enum_variant,
    clippy::too_many_arguments
)]
#![allow(deprecated, unused_imports)]
use serde::{Deserialize, Serialize};
use crate::wire::open_enum;

/// What the API knows of a key, without the key itself.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ApiKeyInfo {
    /// When the key was made.
    #[serde(rename = "createdAt")]
    pub created_at: chrono::DateTime<chrono::offset::Utc>,
    /// The key's id, as documents give it.
    pub id: String,
    /// When the key was last used, if ever.
    #[serde(rename = "lastUsedAt")]
    pub last_used_at: Option<chrono::DateTime<chrono::offset::Utc>>,
    /// The label given to the key.
    pub name: String,
    /// How the key starts.
    pub prefix: String,
    /// A shortened form, to tell keys apart.
    pub preview: String,
}

/// How a caller signed in, and what that allows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Auth {
    /// The environment that the key is tied to.
    pub environment: Option<String>,
    /// The kind of key, if it is one.
    #[serde(rename = "keyType")]
    pub key_type: Option<KeyType>,
    /// By key or by session.
    pub mode: AuthMode,
    /// The caller's role in the organization.
    pub role: Option<Role>,
}

/// A way to sign in.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum AuthMode {
    /// `session` on the wire.
    Session,
    /// `api-key` on the wire.
    ApiKey,
    /// A value outside the spec. Identify it with `as_str`, which still works once it has a variant.
    #[doc(hidden)]
    #[non_exhaustive]
    Unrecognized(String),
}

impl AuthMode {
    /// The values that this version knows, as they are on the wire.
    pub const KNOWN: &[&str] = &["session", "api-key"];

    /// The value as it is on the wire, also for one that this version does not know.
    #[must_use]
    pub fn as_str(&self) -> &str {
        match self {
            Self::Session => "session",
            Self::ApiKey => "api-key",
            Self::Unrecognized(text) => text,
        }
    }
}

impl From<&str> for AuthMode {
    fn from(text: &str) -> Self {
        match text {
            "session" => Self::Session,
            "api-key" => Self::ApiKey,
            _ => Self::Unrecognized(text.to_owned()),
        }
    }
}

open_enum!(AuthMode);

/// A flaw in a document that was rendered all the same.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Diagnostic {
    /// The id of the element at fault.
    #[serde(rename = "elementId", skip_serializing_if = "Option::is_none")]
    pub element_id: Option<String>,
    /// What sort of flaw it is.
    pub kind: DiagnosticKind,
    /// The flaw, in words.
    pub message: String,
    /// The path of the file at fault.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
}

/// A sort of flaw in a rendered document.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DiagnosticKind {
    /// Content did not fit and was cut.
    Clipped,
    /// A file that the template uses was not found.
    MissingAsset,
    /// A font was left out.
    DroppedFont,
    /// A value outside the spec. Identify it with `as_str`, which still works once it has a variant.
    #[doc(hidden)]
    #[non_exhaustive]
    Unrecognized(String),
}

impl DiagnosticKind {
    /// The values that this version knows, as they are on the wire.
    pub const KNOWN: &[&str] = &["clipped", "missing-asset", "dropped-font"];

    /// The value as it is on the wire, also for one that this version does not know.
    #[must_use]
    pub fn as_str(&self) -> &str {
        match self {
            Self::Clipped => "clipped",
            Self::MissingAsset => "missing-asset",
            Self::DroppedFont => "dropped-font",
            Self::Unrecognized(text) => text,
        }
    }
}

impl From<&str> for DiagnosticKind {
    fn from(text: &str) -> Self {
        match text {
            "clipped" => Self::Clipped,
            "missing-asset" => Self::MissingAsset,
            "dropped-font" => Self::DroppedFont,
            _ => Self::Unrecognized(text.to_owned()),
        }
    }
}

open_enum!(DiagnosticKind);

/// A stored PDF, with a short-lived link to it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Document {
    /// The id of the key that rendered it. Not the key itself.
    #[serde(rename = "apiKeyId")]
    pub api_key_id: Option<String>,
    /// When it was rendered.
    #[serde(rename = "createdAt")]
    pub created_at: chrono::DateTime<chrono::offset::Utc>,
    /// What went wrong on the page without failing the render. Only the response to a render has these.
    #[serde(
        default,
        deserialize_with = "crate::wire::null_as_default",
        skip_serializing_if = "Vec::is_empty"
    )]
    pub diagnostics: Vec<Diagnostic>,
    /// Keep this. The API cannot list or search documents, so the id is the only way back to one.
    #[serde(rename = "documentId")]
    pub document_id: String,
    /// Where it was rendered. In `sandbox`, documents are watermarked, free, and kept for 30 days.
    pub environment: String,
    /// When the link stops working, 15 minutes after it was made. The document stays.
    #[serde(rename = "expiresAt")]
    pub expires_at: chrono::DateTime<chrono::offset::Utc>,
    /// Its paper size.
    pub format: PageFormat,
    /// The language tag that it was rendered with.
    pub locale: Option<String>,
    /// The labels that were sent with the render.
    #[serde(default, deserialize_with = "crate::wire::null_as_default")]
    pub metadata: serde_json::Map<String, serde_json::Value>,
    /// The organization that owns the document.
    #[serde(rename = "organizationId")]
    pub organization_id: String,
    /// Which way up its paper is.
    pub orientation: Option<Orientation>,
    /// How many pages it has.
    #[serde(rename = "pageCount")]
    pub page_count: u32,
    /// Where to GET the PDF, with no `Authorization`, until `expiresAt`.
    #[serde(rename = "presignedPdfUrl")]
    pub presigned_pdf_url: crate::wire::PresignedUrl,
    /// The id of the project that it came from.
    #[serde(rename = "projectId")]
    pub project_id: Option<String>,
    /// The slug of the project that it came from.
    #[serde(rename = "projectSlug")]
    pub project_slug: Option<String>,
    /// The SHA-256 of the PDF, in hex (inferred). Sent from API 0.19 on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sha256: Option<String>,
    /// Its size in bytes.
    #[serde(rename = "sizeBytes")]
    pub size_bytes: u64,
    /// The id of the template that it came from.
    #[serde(rename = "templateId")]
    pub template_id: Option<String>,
    /// The slug of the template that it came from.
    #[serde(rename = "templateSlug")]
    pub template_slug: Option<String>,
}

/// The vendor's signed statement about a document.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct DocumentProof {
    /// The statement as a compact JWS (inferred).
    pub jws: String,
    /// The statement, as a free-form object (inferred).
    #[serde(default, deserialize_with = "crate::wire::null_as_default")]
    pub proof: serde_json::Map<String, serde_json::Value>,
}

/// Why a request failed. It may have more fields, such as `requiredRole`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ErrorBody {
    /// The cause, in words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    /// The code. The set is open, so expect others than those listed.
    pub error: ErrorCode,
    /// Messages, by the name of the field at fault.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub issues: Option<std::collections::BTreeMap<String, Vec<String>>>,
    /// The same as the `X-Request-Id` header.
    #[serde(rename = "requestId")]
    pub request_id: String,
    /// The members that have no field of their own.
    #[serde(flatten, deserialize_with = "crate::wire::decode_buffered")]
    pub other_fields: std::collections::BTreeMap<String, serde_json::Value>,
}

/// Why the API refused or failed a request.
///
/// The set is open. A code's description gives its usual cause, and it may have others.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorCode {
    /// The API key is past its end date.
    ApiKeyExpired,
    /// What is published is over a limit on its size or on its number of files.
    BundleTooLarge,
    /// The API no longer serves this client version.
    ClientVersionUnsupported,
    /// The document was deleted, or has expired.
    DocumentGone,
    /// The caller has no document with this id.
    DocumentNotFound,
    /// The document would be over a limit, such as that on its pages.
    DocumentTooLarge,
    /// Drafts cannot be rendered with an API key.
    DraftRequiresSession,
    /// The template produced nothing to print.
    EmptyDocument,
    /// The environment in the request is not the key's.
    EnvironmentMismatch,
    /// No environment has this name.
    EnvironmentNotFound,
    /// The environment is protected against this change, such as a publish or a delete.
    EnvironmentProtected,
    /// The environment takes no publish.
    EnvironmentReadOnly,
    /// The caller may not do this.
    Forbidden,
    /// The API failed.
    InternalError,
    /// The API does not accept this key.
    InvalidApiKey,
    /// The request carried no key.
    MissingApiKey,
    /// The render's `data` is missing or cannot be used.
    MissingData,
    /// The request is tied to no organization.
    MissingOrgContext,
    /// The render's `template` is missing or empty.
    MissingTemplateSlug,
    /// The caller is not in the organization.
    NotAMember,
    /// What the request names does not exist, such as its route.
    NotFound,
    /// The organization's subscription has ended.
    OrganizationCancelled,
    /// The organization is being moved. Sent before any work (inferred).
    OrganizationMigrating,
    /// The organization has a payment overdue.
    OrganizationPaymentGrace,
    /// The organization's data was erased.
    OrganizationPurged,
    /// Spending past the quota has reached its cap for the month.
    OverageCapExceeded,
    /// No project has this slug.
    ProjectNotFound,
    /// The project is not published to the key's environment.
    ProjectNotInEnvironment,
    /// The key is limited to other projects.
    ProjectOutOfScope,
    /// The render's `project` is missing or empty.
    ProjectRequiredForDocument,
    /// This takes a higher role on the project.
    ProjectRoleRequired,
    /// The document has no proof.
    ProofNotAvailable,
    /// Proofs cannot be signed for the moment.
    ProofSigningUnavailable,
    /// The project is being published. A render gets 503, before any work; a publish gets 409.
    PublishInProgress,
    /// The month's quota is used up.
    QuotaExceeded,
    /// Too many requests came in a short time.
    RateLimitExceeded,
    /// The render request is over the size limit.
    RenderBodyTooLarge,
    /// Rendering took too long.
    RenderTimeout,
    /// The rendering engine failed.
    RenderingEngineError,
    /// The customer's own storage bucket refuses access.
    StorageAccessDenied,
    /// Document storage failed.
    StorageError,
    /// The template has a fault, or failed on this data.
    TemplateError,
    /// The published template's HTML cannot be found.
    TemplateHtmlMissing,
    /// The project has no template with this slug.
    TemplateNotFound,
    /// The template holds something that the API refuses to run.
    TemplateUnsafe,
    /// Thumbnails are not available to this caller, as on a free plan.
    ThumbnailsNotAvailable,
    /// A published file has a type or a path that the API does not take.
    UnsupportedFileType,
    /// The request is not valid. `issues` may name the fields at fault.
    ValidationError,
    /// A value outside the spec. Identify it with `as_str`, which still works once it has a variant.
    #[doc(hidden)]
    #[non_exhaustive]
    Unrecognized(String),
}

impl ErrorCode {
    /// The values that this version knows, as they are on the wire.
    pub const KNOWN: &[&str] = &[
        "API_KEY_EXPIRED",
        "BUNDLE_TOO_LARGE",
        "CLIENT_VERSION_UNSUPPORTED",
        "DOCUMENT_GONE",
        "DOCUMENT_NOT_FOUND",
        "DOCUMENT_TOO_LARGE",
        "DRAFT_REQUIRES_SESSION",
        "EMPTY_DOCUMENT",
        "ENVIRONMENT_MISMATCH",
        "ENVIRONMENT_NOT_FOUND",
        "ENVIRONMENT_PROTECTED",
        "ENVIRONMENT_READ_ONLY",
        "FORBIDDEN",
        "INTERNAL_ERROR",
        "INVALID_API_KEY",
        "MISSING_API_KEY",
        "MISSING_DATA",
        "MISSING_ORG_CONTEXT",
        "MISSING_TEMPLATE_SLUG",
        "NOT_A_MEMBER",
        "NOT_FOUND",
        "ORGANIZATION_CANCELLED",
        "ORGANIZATION_MIGRATING",
        "ORGANIZATION_PAYMENT_GRACE",
        "ORGANIZATION_PURGED",
        "OVERAGE_CAP_EXCEEDED",
        "PROJECT_NOT_FOUND",
        "PROJECT_NOT_IN_ENVIRONMENT",
        "PROJECT_OUT_OF_SCOPE",
        "PROJECT_REQUIRED_FOR_DOCUMENT",
        "PROJECT_ROLE_REQUIRED",
        "PROOF_NOT_AVAILABLE",
        "PROOF_SIGNING_UNAVAILABLE",
        "PUBLISH_IN_PROGRESS",
        "QUOTA_EXCEEDED",
        "RATE_LIMIT_EXCEEDED",
        "RENDER_BODY_TOO_LARGE",
        "RENDER_TIMEOUT",
        "RENDERING_ENGINE_ERROR",
        "STORAGE_ACCESS_DENIED",
        "STORAGE_ERROR",
        "TEMPLATE_ERROR",
        "TEMPLATE_HTML_MISSING",
        "TEMPLATE_NOT_FOUND",
        "TEMPLATE_UNSAFE",
        "THUMBNAILS_NOT_AVAILABLE",
        "UNSUPPORTED_FILE_TYPE",
        "VALIDATION_ERROR",
    ];

    /// The value as it is on the wire, also for one that this version does not know.
    #[must_use]
    pub fn as_str(&self) -> &str {
        match self {
            Self::ApiKeyExpired => "API_KEY_EXPIRED",
            Self::BundleTooLarge => "BUNDLE_TOO_LARGE",
            Self::ClientVersionUnsupported => "CLIENT_VERSION_UNSUPPORTED",
            Self::DocumentGone => "DOCUMENT_GONE",
            Self::DocumentNotFound => "DOCUMENT_NOT_FOUND",
            Self::DocumentTooLarge => "DOCUMENT_TOO_LARGE",
            Self::DraftRequiresSession => "DRAFT_REQUIRES_SESSION",
            Self::EmptyDocument => "EMPTY_DOCUMENT",
            Self::EnvironmentMismatch => "ENVIRONMENT_MISMATCH",
            Self::EnvironmentNotFound => "ENVIRONMENT_NOT_FOUND",
            Self::EnvironmentProtected => "ENVIRONMENT_PROTECTED",
            Self::EnvironmentReadOnly => "ENVIRONMENT_READ_ONLY",
            Self::Forbidden => "FORBIDDEN",
            Self::InternalError => "INTERNAL_ERROR",
            Self::InvalidApiKey => "INVALID_API_KEY",
            Self::MissingApiKey => "MISSING_API_KEY",
            Self::MissingData => "MISSING_DATA",
            Self::MissingOrgContext => "MISSING_ORG_CONTEXT",
            Self::MissingTemplateSlug => "MISSING_TEMPLATE_SLUG",
            Self::NotAMember => "NOT_A_MEMBER",
            Self::NotFound => "NOT_FOUND",
            Self::OrganizationCancelled => "ORGANIZATION_CANCELLED",
            Self::OrganizationMigrating => "ORGANIZATION_MIGRATING",
            Self::OrganizationPaymentGrace => "ORGANIZATION_PAYMENT_GRACE",
            Self::OrganizationPurged => "ORGANIZATION_PURGED",
            Self::OverageCapExceeded => "OVERAGE_CAP_EXCEEDED",
            Self::ProjectNotFound => "PROJECT_NOT_FOUND",
            Self::ProjectNotInEnvironment => "PROJECT_NOT_IN_ENVIRONMENT",
            Self::ProjectOutOfScope => "PROJECT_OUT_OF_SCOPE",
            Self::ProjectRequiredForDocument => "PROJECT_REQUIRED_FOR_DOCUMENT",
            Self::ProjectRoleRequired => "PROJECT_ROLE_REQUIRED",
            Self::ProofNotAvailable => "PROOF_NOT_AVAILABLE",
            Self::ProofSigningUnavailable => "PROOF_SIGNING_UNAVAILABLE",
            Self::PublishInProgress => "PUBLISH_IN_PROGRESS",
            Self::QuotaExceeded => "QUOTA_EXCEEDED",
            Self::RateLimitExceeded => "RATE_LIMIT_EXCEEDED",
            Self::RenderBodyTooLarge => "RENDER_BODY_TOO_LARGE",
            Self::RenderTimeout => "RENDER_TIMEOUT",
            Self::RenderingEngineError => "RENDERING_ENGINE_ERROR",
            Self::StorageAccessDenied => "STORAGE_ACCESS_DENIED",
            Self::StorageError => "STORAGE_ERROR",
            Self::TemplateError => "TEMPLATE_ERROR",
            Self::TemplateHtmlMissing => "TEMPLATE_HTML_MISSING",
            Self::TemplateNotFound => "TEMPLATE_NOT_FOUND",
            Self::TemplateUnsafe => "TEMPLATE_UNSAFE",
            Self::ThumbnailsNotAvailable => "THUMBNAILS_NOT_AVAILABLE",
            Self::UnsupportedFileType => "UNSUPPORTED_FILE_TYPE",
            Self::ValidationError => "VALIDATION_ERROR",
            Self::Unrecognized(text) => text,
        }
    }

    #[cfg(feature = "testing")]
    pub(crate) fn usual_status(&self) -> Option<u16> {
        match self {
            Self::ApiKeyExpired => Some(401),
            Self::BundleTooLarge => Some(413),
            Self::ClientVersionUnsupported => Some(426),
            Self::DocumentGone => Some(410),
            Self::DocumentNotFound => Some(404),
            Self::DocumentTooLarge => Some(413),
            Self::DraftRequiresSession => Some(403),
            Self::EmptyDocument => Some(400),
            Self::EnvironmentMismatch => Some(400),
            Self::EnvironmentNotFound => Some(404),
            Self::EnvironmentProtected => Some(403),
            Self::EnvironmentReadOnly => Some(409),
            Self::Forbidden => Some(403),
            Self::InternalError => Some(500),
            Self::InvalidApiKey => Some(401),
            Self::MissingApiKey => Some(401),
            Self::MissingData => Some(400),
            Self::MissingOrgContext => Some(400),
            Self::MissingTemplateSlug => Some(400),
            Self::NotAMember => Some(403),
            Self::NotFound => Some(404),
            Self::OrganizationCancelled => Some(403),
            Self::OrganizationMigrating => Some(503),
            Self::OrganizationPaymentGrace => Some(403),
            Self::OrganizationPurged => Some(410),
            Self::OverageCapExceeded => Some(429),
            Self::ProjectNotFound => Some(404),
            Self::ProjectNotInEnvironment => Some(404),
            Self::ProjectOutOfScope => Some(403),
            Self::ProjectRequiredForDocument => Some(400),
            Self::ProjectRoleRequired => Some(403),
            Self::ProofNotAvailable => Some(404),
            Self::ProofSigningUnavailable => Some(503),
            Self::PublishInProgress => Some(503),
            Self::QuotaExceeded => Some(429),
            Self::RateLimitExceeded => Some(429),
            Self::RenderBodyTooLarge => Some(413),
            Self::RenderTimeout => Some(504),
            Self::RenderingEngineError => Some(500),
            Self::StorageAccessDenied => Some(502),
            Self::StorageError => Some(500),
            Self::TemplateError => Some(400),
            Self::TemplateHtmlMissing => Some(500),
            Self::TemplateNotFound => Some(404),
            Self::TemplateUnsafe => Some(400),
            Self::ThumbnailsNotAvailable => Some(403),
            Self::UnsupportedFileType => Some(400),
            Self::ValidationError => Some(400),
            _ => None,
        }
    }
}

impl From<&str> for ErrorCode {
    fn from(text: &str) -> Self {
        match text {
            "API_KEY_EXPIRED" => Self::ApiKeyExpired,
            "BUNDLE_TOO_LARGE" => Self::BundleTooLarge,
            "CLIENT_VERSION_UNSUPPORTED" => Self::ClientVersionUnsupported,
            "DOCUMENT_GONE" => Self::DocumentGone,
            "DOCUMENT_NOT_FOUND" => Self::DocumentNotFound,
            "DOCUMENT_TOO_LARGE" => Self::DocumentTooLarge,
            "DRAFT_REQUIRES_SESSION" => Self::DraftRequiresSession,
            "EMPTY_DOCUMENT" => Self::EmptyDocument,
            "ENVIRONMENT_MISMATCH" => Self::EnvironmentMismatch,
            "ENVIRONMENT_NOT_FOUND" => Self::EnvironmentNotFound,
            "ENVIRONMENT_PROTECTED" => Self::EnvironmentProtected,
            "ENVIRONMENT_READ_ONLY" => Self::EnvironmentReadOnly,
            "FORBIDDEN" => Self::Forbidden,
            "INTERNAL_ERROR" => Self::InternalError,
            "INVALID_API_KEY" => Self::InvalidApiKey,
            "MISSING_API_KEY" => Self::MissingApiKey,
            "MISSING_DATA" => Self::MissingData,
            "MISSING_ORG_CONTEXT" => Self::MissingOrgContext,
            "MISSING_TEMPLATE_SLUG" => Self::MissingTemplateSlug,
            "NOT_A_MEMBER" => Self::NotAMember,
            "NOT_FOUND" => Self::NotFound,
            "ORGANIZATION_CANCELLED" => Self::OrganizationCancelled,
            "ORGANIZATION_MIGRATING" => Self::OrganizationMigrating,
            "ORGANIZATION_PAYMENT_GRACE" => Self::OrganizationPaymentGrace,
            "ORGANIZATION_PURGED" => Self::OrganizationPurged,
            "OVERAGE_CAP_EXCEEDED" => Self::OverageCapExceeded,
            "PROJECT_NOT_FOUND" => Self::ProjectNotFound,
            "PROJECT_NOT_IN_ENVIRONMENT" => Self::ProjectNotInEnvironment,
            "PROJECT_OUT_OF_SCOPE" => Self::ProjectOutOfScope,
            "PROJECT_REQUIRED_FOR_DOCUMENT" => Self::ProjectRequiredForDocument,
            "PROJECT_ROLE_REQUIRED" => Self::ProjectRoleRequired,
            "PROOF_NOT_AVAILABLE" => Self::ProofNotAvailable,
            "PROOF_SIGNING_UNAVAILABLE" => Self::ProofSigningUnavailable,
            "PUBLISH_IN_PROGRESS" => Self::PublishInProgress,
            "QUOTA_EXCEEDED" => Self::QuotaExceeded,
            "RATE_LIMIT_EXCEEDED" => Self::RateLimitExceeded,
            "RENDER_BODY_TOO_LARGE" => Self::RenderBodyTooLarge,
            "RENDER_TIMEOUT" => Self::RenderTimeout,
            "RENDERING_ENGINE_ERROR" => Self::RenderingEngineError,
            "STORAGE_ACCESS_DENIED" => Self::StorageAccessDenied,
            "STORAGE_ERROR" => Self::StorageError,
            "TEMPLATE_ERROR" => Self::TemplateError,
            "TEMPLATE_HTML_MISSING" => Self::TemplateHtmlMissing,
            "TEMPLATE_NOT_FOUND" => Self::TemplateNotFound,
            "TEMPLATE_UNSAFE" => Self::TemplateUnsafe,
            "THUMBNAILS_NOT_AVAILABLE" => Self::ThumbnailsNotAvailable,
            "UNSUPPORTED_FILE_TYPE" => Self::UnsupportedFileType,
            "VALIDATION_ERROR" => Self::ValidationError,
            _ => Self::Unrecognized(text.to_owned()),
        }
    }
}

open_enum!(ErrorCode);

/// How a file's content is written in JSON.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FileEncoding {
    /// Text as it is.
    Utf8,
    /// Any bytes in base64.
    Base64,
    /// A value outside the spec. Identify it with `as_str`, which still works once it has a variant.
    #[doc(hidden)]
    #[non_exhaustive]
    Unrecognized(String),
}

impl FileEncoding {
    /// The values that this version knows, as they are on the wire.
    pub const KNOWN: &[&str] = &["utf8", "base64"];

    /// The value as it is on the wire, also for one that this version does not know.
    #[must_use]
    pub fn as_str(&self) -> &str {
        match self {
            Self::Utf8 => "utf8",
            Self::Base64 => "base64",
            Self::Unrecognized(text) => text,
        }
    }
}

impl From<&str> for FileEncoding {
    fn from(text: &str) -> Self {
        match text {
            "utf8" => Self::Utf8,
            "base64" => Self::Base64,
            _ => Self::Unrecognized(text.to_owned()),
        }
    }
}

open_enum!(FileEncoding);

/// A thumbnail's file format.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ImageFormat {
    /// `jpeg` on the wire.
    Jpeg,
    /// `webp` on the wire.
    Webp,
    /// `png` on the wire.
    Png,
    /// A value outside the spec. Identify it with `as_str`, which still works once it has a variant.
    #[doc(hidden)]
    #[non_exhaustive]
    Unrecognized(String),
}

impl ImageFormat {
    /// The values that this version knows, as they are on the wire.
    pub const KNOWN: &[&str] = &["jpeg", "webp", "png"];

    /// The value as it is on the wire, also for one that this version does not know.
    #[must_use]
    pub fn as_str(&self) -> &str {
        match self {
            Self::Jpeg => "jpeg",
            Self::Webp => "webp",
            Self::Png => "png",
            Self::Unrecognized(text) => text,
        }
    }
}

impl From<&str> for ImageFormat {
    fn from(text: &str) -> Self {
        match text {
            "jpeg" => Self::Jpeg,
            "webp" => Self::Webp,
            "png" => Self::Png,
            _ => Self::Unrecognized(text.to_owned()),
        }
    }
}

open_enum!(ImageFormat);

/// The stored documents that have a given hash.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct IntegrityMatches {
    /// Empty if there is none. Each is a free-form object (inferred).
    pub matches: Vec<serde_json::Map<String, serde_json::Value>>,
}

/// A PDF to look for, by its hash.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct IntegrityRequest {
    /// The SHA-256 of the PDF, in hex. The field's name is inferred.
    pub sha256: String,
}

impl IntegrityRequest {
    /// Sets the required fields, and leaves the rest to the API's defaults.
    #[must_use]
    pub fn new(sha256: impl Into<String>) -> Self {
        Self { sha256: sha256.into() }
    }
}

/// A kind of API key.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum KeyType {
    /// Cannot publish.
    Standard,
    /// Can publish.
    Service,
    /// A value outside the spec. Identify it with `as_str`, which still works once it has a variant.
    #[doc(hidden)]
    #[non_exhaustive]
    Unrecognized(String),
}

impl KeyType {
    /// The values that this version knows, as they are on the wire.
    pub const KNOWN: &[&str] = &["standard", "service"];

    /// The value as it is on the wire, also for one that this version does not know.
    #[must_use]
    pub fn as_str(&self) -> &str {
        match self {
            Self::Standard => "standard",
            Self::Service => "service",
            Self::Unrecognized(text) => text,
        }
    }
}

impl From<&str> for KeyType {
    fn from(text: &str) -> Self {
        match text {
            "standard" => Self::Standard,
            "service" => Self::Service,
            _ => Self::Unrecognized(text.to_owned()),
        }
    }
}

open_enum!(KeyType);

/// Who is calling.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Me {
    /// How the caller signed in.
    pub auth: Auth,
    /// The API key in use, if any.
    pub key: Option<ApiKeyInfo>,
    /// The organization acted for, if any.
    pub org: Option<Organization>,
    /// The person calling, if it is one.
    pub user: Option<User>,
}

/// A customer of the API.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Organization {
    /// The organization's id, as documents give it.
    pub id: String,
    /// The standing of its account.
    #[serde(rename = "lifecycleStatus")]
    pub lifecycle_status: String,
    /// Its full name.
    pub name: String,
    /// Its short name.
    pub slug: String,
    /// Its plan.
    pub tier: String,
}

/// Which way up the paper is.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Orientation {
    /// Taller than wide.
    Portrait,
    /// Wider than tall.
    Landscape,
    /// A value outside the spec. Identify it with `as_str`, which still works once it has a variant.
    #[doc(hidden)]
    #[non_exhaustive]
    Unrecognized(String),
}

impl Orientation {
    /// The values that this version knows, as they are on the wire.
    pub const KNOWN: &[&str] = &["portrait", "landscape"];

    /// The value as it is on the wire, also for one that this version does not know.
    #[must_use]
    pub fn as_str(&self) -> &str {
        match self {
            Self::Portrait => "portrait",
            Self::Landscape => "landscape",
            Self::Unrecognized(text) => text,
        }
    }
}

impl From<&str> for Orientation {
    fn from(text: &str) -> Self {
        match text {
            "portrait" => Self::Portrait,
            "landscape" => Self::Landscape,
            _ => Self::Unrecognized(text.to_owned()),
        }
    }
}

open_enum!(Orientation);

/// A paper size.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PageFormat {
    /// `A3` on the wire.
    A3,
    /// `A4` on the wire.
    A4,
    /// `A5` on the wire.
    A5,
    /// `A6` on the wire.
    A6,
    /// `B4` on the wire.
    B4,
    /// `B5` on the wire.
    B5,
    /// `Letter` on the wire.
    Letter,
    /// `Legal` on the wire.
    Legal,
    /// `Tabloid` on the wire.
    Tabloid,
    /// `Executive` on the wire.
    Executive,
    /// `Statement` on the wire.
    Statement,
    /// `Folio` on the wire.
    Folio,
    /// A value outside the spec. Identify it with `as_str`, which still works once it has a variant.
    #[doc(hidden)]
    #[non_exhaustive]
    Unrecognized(String),
}

impl PageFormat {
    /// The values that this version knows, as they are on the wire.
    pub const KNOWN: &[&str] = &[
        "A3",
        "A4",
        "A5",
        "A6",
        "B4",
        "B5",
        "Letter",
        "Legal",
        "Tabloid",
        "Executive",
        "Statement",
        "Folio",
    ];

    /// The value as it is on the wire, also for one that this version does not know.
    #[must_use]
    pub fn as_str(&self) -> &str {
        match self {
            Self::A3 => "A3",
            Self::A4 => "A4",
            Self::A5 => "A5",
            Self::A6 => "A6",
            Self::B4 => "B4",
            Self::B5 => "B5",
            Self::Letter => "Letter",
            Self::Legal => "Legal",
            Self::Tabloid => "Tabloid",
            Self::Executive => "Executive",
            Self::Statement => "Statement",
            Self::Folio => "Folio",
            Self::Unrecognized(text) => text,
        }
    }
}

impl From<&str> for PageFormat {
    fn from(text: &str) -> Self {
        match text {
            "A3" => Self::A3,
            "A4" => Self::A4,
            "A5" => Self::A5,
            "A6" => Self::A6,
            "B4" => Self::B4,
            "B5" => Self::B5,
            "Letter" => Self::Letter,
            "Legal" => Self::Legal,
            "Tabloid" => Self::Tabloid,
            "Executive" => Self::Executive,
            "Statement" => Self::Statement,
            "Folio" => Self::Folio,
            _ => Self::Unrecognized(text.to_owned()),
        }
    }
}

open_enum!(PageFormat);

/// One file of a project.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ProjectFile {
    /// The file, in that encoding.
    pub content: String,
    /// How `content` is written.
    pub encoding: FileEncoding,
    /// Its path within the project.
    pub path: String,
}

impl ProjectFile {
    /// Sets the required fields, and leaves the rest to the API's defaults.
    #[must_use]
    pub fn new(
        path: impl Into<String>,
        encoding: FileEncoding,
        content: impl Into<String>,
    ) -> Self {
        Self {
            content: content.into(),
            encoding,
            path: path.into(),
        }
    }
}

/// The receipt for a publish.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Publication {
    /// The hash of the published files, as `sha256:` and 64 hex digits.
    #[serde(rename = "bundleHash")]
    pub bundle_hash: String,
    /// Where the project was published.
    pub environment: String,
    /// How many files were published.
    #[serde(rename = "fileCount")]
    pub file_count: u32,
    /// The id of the entry in the publish log.
    #[serde(rename = "logId")]
    pub log_id: String,
    /// The project's slug.
    pub project: String,
    /// When it was published.
    #[serde(rename = "publishedAt")]
    pub published_at: chrono::DateTime<chrono::offset::Utc>,
    /// Their total size.
    #[serde(rename = "totalBytes")]
    pub total_bytes: u64,
}

/// A complete project, which replaces an environment's copy of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct PublishRequest {
    /// The environment to publish to.
    pub environment: String,
    /// Every file of the project. One left out is gone from the environment.
    pub files: Vec<ProjectFile>,
    /// A note for the log, of at most 500 characters.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
}

impl PublishRequest {
    /// Sets the required fields, and leaves the rest to the API's defaults.
    #[must_use]
    pub fn new(
        environment: impl Into<String>,
        files: impl IntoIterator<Item = ProjectFile>,
    ) -> Self {
        Self {
            environment: environment.into(),
            files: files.into_iter().collect(),
            message: Default::default(),
        }
    }

    /// A note for the log, of at most 500 characters.
    #[must_use]
    pub fn with_message(mut self, message: impl Into<String>) -> Self {
        self.message = Some(message.into());
        self
    }
}

/// What to render, and on what paper.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct RenderRequest {
    /// The values that fill the template.
    pub data: crate::wire::Data,
    /// The environment that you expect. The render is refused if the key belongs to another.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub environment: Option<String>,
    /// The paper size.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub format: Option<PageFormat>,
    /// A BCP 47 language tag, such as `fr-FR`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub locale: Option<String>,
    /// Your own labels, stored with the document and returned with it.
    #[serde(
        default,
        deserialize_with = "crate::wire::null_as_default",
        skip_serializing_if = "std::collections::BTreeMap::is_empty"
    )]
    pub metadata: std::collections::BTreeMap<String, crate::wire::MetadataValue>,
    /// Which way up the paper is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub orientation: Option<Orientation>,
    /// The project's slug. Every new account has `getting-started`, in the sandbox only.
    pub project: String,
    /// The template's slug. `getting-started` has `welcome`.
    pub template: String,
}

impl RenderRequest {
    /// Sets the required fields, and leaves the rest to the API's defaults.
    #[must_use]
    pub fn new(
        project: impl Into<String>,
        template: impl Into<String>,
        data: crate::wire::Data,
    ) -> Self {
        Self {
            data,
            environment: Default::default(),
            format: Default::default(),
            locale: Default::default(),
            metadata: Default::default(),
            orientation: Default::default(),
            project: project.into(),
            template: template.into(),
        }
    }

    /// The environment that you expect. The render is refused if the key belongs to another.
    #[must_use]
    pub fn with_environment(mut self, environment: impl Into<String>) -> Self {
        self.environment = Some(environment.into());
        self
    }

    /// The paper size.
    #[must_use]
    pub fn with_format(mut self, format: PageFormat) -> Self {
        self.format = Some(format);
        self
    }

    /// A BCP 47 language tag, such as `fr-FR`.
    #[must_use]
    pub fn with_locale(mut self, locale: impl Into<String>) -> Self {
        self.locale = Some(locale.into());
        self
    }

    /// Your own labels, stored with the document and returned with it.
    #[must_use]
    pub fn with_metadata(
        mut self,
        metadata: impl IntoIterator<
            Item = (impl Into<String>, impl Into<crate::wire::MetadataValue>),
        >,
    ) -> Self {
        self.metadata = metadata
            .into_iter()
            .map(|(key, value)| (key.into(), value.into()))
            .collect();
        self
    }

    /// Which way up the paper is.
    #[must_use]
    pub fn with_orientation(mut self, orientation: Orientation) -> Self {
        self.orientation = Some(orientation);
        self
    }
}

/// A role in an organization.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Role {
    /// `owner` on the wire.
    Owner,
    /// `admin` on the wire.
    Admin,
    /// `developer` on the wire.
    Developer,
    /// A value outside the spec. Identify it with `as_str`, which still works once it has a variant.
    #[doc(hidden)]
    #[non_exhaustive]
    Unrecognized(String),
}

impl Role {
    /// The values that this version knows, as they are on the wire.
    pub const KNOWN: &[&str] = &["owner", "admin", "developer"];

    /// The value as it is on the wire, also for one that this version does not know.
    #[must_use]
    pub fn as_str(&self) -> &str {
        match self {
            Self::Owner => "owner",
            Self::Admin => "admin",
            Self::Developer => "developer",
            Self::Unrecognized(text) => text,
        }
    }
}

impl From<&str> for Role {
    fn from(text: &str) -> Self {
        match text {
            "owner" => Self::Owner,
            "admin" => Self::Admin,
            "developer" => Self::Developer,
            _ => Self::Unrecognized(text.to_owned()),
        }
    }
}

open_enum!(Role);

/// An image of one page.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Thumbnail {
    /// The media type of `data`, such as `image/png`.
    #[serde(rename = "contentType")]
    pub content_type: String,
    /// The image file.
    pub data: crate::wire::Blob,
    /// In pixels.
    pub height: u32,
    /// The page, counted from 1.
    pub page: u32,
    /// In pixels.
    pub width: u32,
}

/// The size, format and pages of thumbnails.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ThumbnailOptions {
    /// The image format. The default is JPEG.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub format: Option<ImageFormat>,
    /// The pages to show, counted from 1.
    #[serde(
        default,
        deserialize_with = "crate::wire::null_as_default",
        skip_serializing_if = "Vec::is_empty"
    )]
    pub pages: Vec<u32>,
    /// From 1 to 100, for JPEG only.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quality: Option<u32>,
    /// In pixels, from 50 to 2000. The default is 400.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub width: Option<u32>,
}

impl ThumbnailOptions {
    /// Sets the required fields, and leaves the rest to the API's defaults.
    #[must_use]
    pub fn new() -> Self {
        Self {
            format: Default::default(),
            pages: Default::default(),
            quality: Default::default(),
            width: Default::default(),
        }
    }

    /// The image format. The default is JPEG.
    #[must_use]
    pub fn with_format(mut self, format: ImageFormat) -> Self {
        self.format = Some(format);
        self
    }

    /// The pages to show, counted from 1.
    #[must_use]
    pub fn with_pages(mut self, pages: impl IntoIterator<Item = u32>) -> Self {
        self.pages = pages.into_iter().collect();
        self
    }

    /// From 1 to 100, for JPEG only.
    #[must_use]
    pub fn with_quality(mut self, quality: u32) -> Self {
        self.quality = Some(quality);
        self
    }

    /// In pixels, from 50 to 2000. The default is 400.
    #[must_use]
    pub fn with_width(mut self, width: u32) -> Self {
        self.width = Some(width);
        self
    }
}

/// Images of a document's pages.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Thumbnails {
    /// One image for each page asked for.
    pub thumbnails: Vec<Thumbnail>,
}

/// Which thumbnails to make. Empty asks for the defaults.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ThumbnailsRequest {
    /// Their size, format and pages.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub thumbnails: Option<ThumbnailOptions>,
}

impl ThumbnailsRequest {
    /// Sets the required fields, and leaves the rest to the API's defaults.
    #[must_use]
    pub fn new() -> Self {
        Self {
            thumbnails: Default::default(),
        }
    }

    /// Their size, format and pages.
    #[must_use]
    pub fn with_thumbnails(mut self, thumbnails: ThumbnailOptions) -> Self {
        self.thumbnails = Some(thumbnails);
        self
    }
}

/// A person with an account.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct User {
    /// Their email address.
    pub email: String,
    /// The account's id.
    pub id: String,
    /// Their full name.
    pub name: String,
    /// Their handle, if they have one.
    pub username: Option<String>,
}
