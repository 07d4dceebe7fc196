# Specs that the generator cannot handle: a JSON merge patch, where it applies, and the message.

# The document
- { at: '', patch: { openapi: '2.0' }, says: "openapi:" }
- { at: '', patch: { servers: null }, says: "servers: the first is the default base URL" }
- { at: /servers/0, patch: { url: 'https://{region}.example' }, says: "servers: the first is the default base URL" }
- { at: /paths, patch: { v1/ping: {} }, says: "v1/ping: a path must start with `/`" }
- { at: /paths/~1v1~1me, patch: { Post: {} }, says: "/v1/me: `Post` is misspelt: write `post`" }

# Operations
- { at: &me /paths/~1v1~1me/get, patch: { paramters: [] }, says: "GET /v1/me: `paramters` is misspelt: write `parameters`" }
- { at: *me, patch: { body: {} }, says: "GET /v1/me: `body` is not one of" }
- { at: *me, patch: { x-efect: none }, says: "GET /v1/me: `x-efect` is misspelt: write `x-effect`" }
- { at: /paths/~1v1~1me, patch: { x-effect: none }, says: "/v1/me: `x-effect` has no meaning here" }
- { at: *me, patch: { deprecated: 'yes' }, says: "GET /v1/me: deprecated: it must be true or false" }
- { at: *me, patch: { responses: { ok: {} } }, says: "GET /v1/me: response ok: write a status" }
- { at: *me, patch: { security: [{ nobody: [] }] }, says: "GET /v1/me: security: `nobody` is not in" }
- { at: /components/securitySchemes/apiKey, patch: { type: apiKey, in: query, name: k }, says: "`apiKey` must be in a header" }
- { at: *me, patch: { servers: [{ url: 'https://other.example' }] }, says: "GET /v1/me: servers: a client has one base URL" }
- { at: *me, patch: { parameters: [{ name: x, in: path, required: true, schema: &text { type: string } }] }, says: 'GET /v1/me: the path has {}, but the path parameters are {"x"}' }
- { at: *me, patch: { parameters: [{ name: x, in: query, style: matrix, schema: *text }] }, says: 'GET /v1/me: parameter "x": in a query, use the style form' }
- { at: *me, patch: { parameters: [{ name: a b, in: header, schema: *text }] }, says: "write a header's name in letters" }
- { at: *me, patch: { x-effect: bills }, says: "GET /v1/me: x-effect: write `stores`, `deduplicates` or `none`" }
- { at: *me, patch: { x-pagination: { items: org, next: org, parameter: x } }, says: "GET /v1/me: x-pagination: `items` must name a list" }
- { at: /paths/~1v1~1render/post/responses/200/links/replay, patch: { operationId: get_me }, says: "links.replay: `get_me` must respond with the same schema" }
- { at: /paths/~1v1~1render/post/responses/200, patch: { links: null }, says: "render: it has lost its `replay` link" }
- { at: /paths/~1v1~1render/post/responses/200/links/replay, patch: { x-input: null }, says: "has lost `x-input: body`" }
- { at: /paths/~1v1~1render/post/responses/200/links/replay, patch: { requestBody: {} }, says: "links.replay: `requestBody` cannot be generated" }
- at: /paths
  patch:
    /v1/pages:
      get:
        x-pagination: { items: matches, next: page, parameter: page }
        parameters: [{ name: page, in: query, schema: { type: integer } }]
        responses: { '200': { content: { application/json: { schema: { properties: { matches: { type: array }, page: { type: integer } } } } } } }
  says: "GET /v1/pages: x-pagination: write `by: page` or `by: offset`"

# Schemas
- { at: &fields /components/schemas/User/properties, patch: { x: { $ref: '#/components/schemas/Nobody' } }, says: "components.schemas.User: property `x`: $ref `#/components/schemas/Nobody` does not resolve" }
- { at: *fields, patch: { x: { $ref: 'other.yaml#/Thing' } }, says: "components.schemas.User.properties.x: $ref `other.yaml#/Thing`: there is no such file" }
- { at: *fields, patch: { x: { $ref: 'https://example.com/a.yaml' } }, says: "is not followed: refer to a local file" }
- { at: *fields, patch: { x: { type: string, maxLenght: 3 } }, says: "components.schemas.User.properties.x: `maxLenght` is misspelt: write `maxLength`" }
- { at: /components/schemas/ErrorCode/x-values/FORBIDDEN, patch: { neverRetry: true }, says: "`neverRetry` is not one of" }
- { at: /components/schemas/ErrorCode/x-values/FORBIDDEN, patch: { beforeAnyWork: true, statuses: null }, says: "beforeAnyWork: list the `statuses`" }
- { at: /components/schemas/User/properties/id, patch: { x-empty-is-absent: true }, says: "property `id`: x-empty-is-absent: a required field is never left out" }
- { at: /components/schemas/User, patch: { x-empty-is-absent: true }, says: "`x-empty-is-absent` cannot be generated here" }
- { at: /components/schemas/User/properties/id, patch: { x-formerly: email }, says: "x-formerly: `email` would stand for two fields" }
- { at: /components/schemas/User, patch: { x-formerly: Person }, says: "`x-formerly` cannot be generated here" }
- { at: *fields, patch: { x: { oneOf: [{ properties: { a: { type: string, x-formerly: b } } }, { type: string }] } }, says: "`UserX` distinguishes its alternatives by the names of their fields" }
- { at: /components/schemas/KeyType/x-values/service, patch: { neverRetried: true }, says: "x-values: `service`: `neverRetried` cannot be generated here" }
- { at: *fields, patch: { x: { type: integer, enum: [a] } }, says: "UserX: enum: its values are strings" }
- { at: *fields, patch: { x: { oneOf: [{ $ref: '#/components/schemas/Auth' }], discriminator: { propertyName: k, mapping: { a: gone.yaml } } } }, says: "discriminator: map `a` to one of the alternatives" }
- { at: *fields, patch: { x: { type: text } }, says: 'components.schemas.User: property `x`: type "text" is not one of' }
- { at: *fields, patch: { x: { type: string, enum: [a], x-values: { b: {} } } }, says: "components.schemas.User: property `x`: x-values: `b` is not in the enum" }
- { at: *fields, patch: { x: { allOf: [{ properties: { a: *text } }, { properties: { a: { type: integer } } }] } }, says: "components.schemas.UserX: property `a`: allOf: nothing is both" }
- { at: /components/schemas, patch: { Loop: { $ref: '#/components/schemas/Loop' }, User: { properties: { x: { $ref: '#/components/schemas/Loop' } } } }, says: "leads back to itself" }
- { at: /components/schemas/ErrorCode, patch: { x-values: null }, says: "no code is `neverRetried`" }
- { at: '', patch: { security: null }, says: "render: it has no `security`" }

# Conventions
- { at: &conventions /x-conventions, patch: { errorCode: null }, says: "no `errorCode` says where an error has its code" }
- { at: *conventions, patch: { errorCode: [error.code] }, says: "errorCode: write a JSON pointer" }
- { at: *conventions, patch: { keyFormats: null }, says: "a ledger would replay a live key's result to a test key" }
- { at: *conventions, patch: { keyFormats: [] }, says: "`keyFormats` has lost `pp_{environment}_`" }
- { at: *conventions, patch: { keyFormats: ['pp_{env}_'] }, says: "keyFormats: write how a key starts" }
- { at: *conventions, patch: { requestIdHeadr: Id }, says: "write `requestIdHeader`" }

# Secrets and spelling
- { at: *fields, patch: { x: { type: integer, x-secret: true } }, says: "property `x`: only plain strings are hidden from `Debug`" }
- { at: /components/schemas/User, patch: { x-secret: true }, says: "User: only plain strings are hidden from `Debug`" }
- { at: /components/parameters/DocumentId/schema, patch: { format: password }, says: "a secret cannot be in a path" }
- { at: *fields, patch: { x: { patternProperties: { ^key: { type: string, format: password } } } }, says: "patternProperties: it is kept as any JSON, whose `Debug`" }
- { at: *fields, patch: { x: { prefixItems: [*text, { type: string, x-secret: true }] } }, says: "prefixItems: it is kept as any JSON, whose `Debug`" }
- { at: *fields, patch: { x: { type: string, oneOf: [{ const: 1.10 }, { const: beta }] } }, says: "1.1 may have lost its original spelling" }
- { at: *fields, patch: { x: { allOf: [*text, { enum: [1.10, beta] }] } }, says: "1.1 may have lost its original spelling" }
