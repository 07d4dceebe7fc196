# The findings that are no fault of the client. Each entry has its reason, a pattern that the finding
# must match, and its cases by the name of the spec's file.

- reason: >
    openapi-core decodes the query first, and then looks for `%20` between the elements. The
    client sends `words=a%20b`, as OpenAPI's own table of styles does.
  finds: became
  cases:
    constructs.yaml: ['GET /pets: query words']

- reason: >
    openapi-core looks for an exploded object under the parameter's name. OpenAPI gives each
    member a pair of its own, as in `min=3&max=3`.
  finds: became None
  cases:
    constructs.yaml: ['GET /pets: query age']

- reason: >
    For 3.1, openapi-core requires a `readOnly` field in a request. The server sets such a field,
    so the client never sends it.
  finds: "'id' is a required property"
  cases:
    constructs.yaml: ['POST /pets: body, as openapi-core reads it']

- reason: >
    Without a mapping, openapi-core takes a discriminator's value for the name of a component. These
    alternatives fix it by `const`, and two share one, so no mapping can be written.
  finds: could not be resolved
  cases:
    details.yaml: ['PUT /messages: body, as openapi-core reads it']

- reason: >
    openapi-core looks a tag up in the mapping as it is. This one is an integer, and a mapping's keys are text.
  finds: could not be resolved
  cases:
    meanings.yaml: ['PUT /forms: body, as openapi-core reads it']

- reason: >
    openapi-core splits a part that has a style as text, while it holds the part as bytes.
  finds: a bytes-like object is required
  cases:
    details.yaml: ['PATCH /scans: body, as openapi-core reads it']

- reason: >
    The judge is right, and the client stays as it is. These fields are marked `x-empty-is-absent`,
    and ledgers hold hashes of the bytes that those of a render make.
  finds: ^(null|\[\]|\{\}) is lost$
  cases:
    poli-page.yaml:
      - 'GET /v1/documents/{id}: response 200 body/diagnostics'
      - 'GET /v1/documents/{id}: response 200 body/sha256'
      - 'POST /v1/documents/{id}/thumbnails: body/thumbnails/pages'
      - 'POST /v1/render: response 200 body/diagnostics'
      - 'POST /v1/render: response 200 body/sha256'
      - 'POST /v1/render: body/metadata'
