# Where the spec differs from the vendor's contract on purpose. `cargo xtask drift` fails on any
# other difference, and on one listed here that has gone.

- reason: The contract describes about API 0.15. Hashes, proofs and integrity checks came with 0.19.
  differences:
    - GET /v1/documents/{} response.sha256 is only in the spec
    - POST /v1/render response.sha256 is only in the spec
    - GET /v1/documents/{}/proof is only in the spec
    - POST /v1/integrity/verify is only in the spec

- reason: The contract lists only the errors that its tests met. The vendor's SDKs and notes give these.
  differences:
    - code API_KEY_EXPIRED is only in the spec
    - code ORGANIZATION_CANCELLED is only in the spec
    - code PROJECT_OUT_OF_SCOPE is only in the spec
    - code PROJECT_ROLE_REQUIRED is only in the spec
    - code PROOF_NOT_AVAILABLE is only in the spec
    - code PROOF_SIGNING_UNAVAILABLE is only in the spec
    - code RENDERING_ENGINE_ERROR is only in the spec
    - code STORAGE_ACCESS_DENIED is (502, never retried) in the spec, (never retried) in the contract
    - code STORAGE_ERROR is only in the spec

- reason: A rendered and a fetched document are one type, so that either can be downloaded.
  differences:
    - GET /v1/documents/{} response.diagnostics is only in the spec
    - POST /v1/render response.diagnostics is (array, optional) in the spec, (array) in the contract

- reason: A response has the same enums as the request. In Rust they are open, so any text still passes.
  differences:
    - GET /v1/documents/{} response.format is (string, A3|A4|A5|A6|B4|B5|Executive|Folio|Legal|Letter|Statement|Tabloid) in the spec, (string) in the contract
    - GET /v1/documents/{} response.orientation is (string, landscape|portrait, nullable) in the spec, (string, nullable) in the contract
    - POST /v1/render response.format is (string, A3|A4|A5|A6|B4|B5|Executive|Folio|Legal|Letter|Statement|Tabloid) in the spec, (string) in the contract
    - POST /v1/render response.orientation is (string, landscape|portrait, nullable) in the spec, (string, nullable) in the contract

- reason: The route refuses API keys, and this SDK has no other way to sign in.
  differences:
    - POST /v1/render/draft is only in the contract
