# What this release had in its code, and later specs say for themselves. The next release needs none.
overlay: 1.0.0
info: { title: What 0.1.0 went by, version: '1' }
actions:
  - target: $.components.schemas.ErrorCode['x-values']
    update:
      ORGANIZATION_MIGRATING: { beforeAnyWork: true }
      PUBLISH_IN_PROGRESS: { beforeAnyWork: true }
      FORBIDDEN: { perDocument: true }
      CLIENT_VERSION_UNSUPPORTED: { stopsBatch: true }
      ENVIRONMENT_MISMATCH: { stopsBatch: true }
      ENVIRONMENT_NOT_FOUND: { stopsBatch: true }
      MISSING_ORG_CONTEXT: { stopsBatch: true }
      MISSING_TEMPLATE_SLUG: { stopsBatch: true }
      NOT_FOUND: { stopsBatch: true }
      ORGANIZATION_PURGED: { stopsBatch: true }
      OVERAGE_CAP_EXCEEDED: { stopsBatch: true }
      PROJECT_NOT_FOUND: { stopsBatch: true }
      PROJECT_NOT_IN_ENVIRONMENT: { stopsBatch: true }
      PROJECT_REQUIRED_FOR_DOCUMENT: { stopsBatch: true }
      QUOTA_EXCEEDED: { stopsBatch: true }
      STORAGE_ACCESS_DENIED: { stopsBatch: true }
      TEMPLATE_HTML_MISSING: { stopsBatch: true }
      TEMPLATE_NOT_FOUND: { stopsBatch: true }
      TEMPLATE_UNSAFE: { stopsBatch: true }
  - target: $.paths.*.post.requestBody
    update: { x-rust-argument: true }
  - target: $.components.schemas.Document.properties['diagnostics','sha256']
    update: { x-empty-is-absent: true }
  - target: $.components.schemas.RenderRequest.properties.metadata
    update: { x-empty-is-absent: true }
  - target: $.components.schemas.ThumbnailOptions.properties.pages
    update: { x-empty-is-absent: true }
