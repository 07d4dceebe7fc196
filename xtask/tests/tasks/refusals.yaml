# Specs that the generator cannot handle: a JSON merge patch, where it applies, and the message.

# The document
- { at: '', patch: { openapi: '2.0' }, says: "openapi:" }
- { at: '', patch: { servers: null }, says: "servers: the first is the default base URL" }
- { at: /servers/0, patch: { url: 'https://{region}.example' }, says: "servers: the first is the default base URL" }
- { at: /paths, patch: { v1/ping: {} }, says: "v1/ping: a path must start with `/`" }
- { at: /paths/~1v1~1me, patch: { Post: {} }, says: "/v1/me: `Post` is none of get, put" }

# Operations
- { at: &me /paths/~1v1~1me/get, patch: { paramters: [] }, says: "GET /v1/me: `paramters` is none of" }
- { at: *me, patch: { servers: [{ url: 'https://other.example' }] }, says: "GET /v1/me: servers: a client has one base URL" }
- { at: *me, patch: { parameters: [{ name: x, in: path, required: true, schema: &text { type: string } }] }, says: 'GET /v1/me: the path has {}, but the path parameters are {"x"}' }
- { at: *me, patch: { parameters: [{ name: x, in: query, style: matrix, schema: *text }] }, says: 'GET /v1/me: parameter "x": in a query, use the style form' }
- { at: *me, patch: { parameters: [{ name: a b, in: header, schema: *text }] }, says: "write a header's name in letters" }
- { at: *me, patch: { x-effect: bills }, says: "GET /v1/me: x-effect: write `stores` or `none`" }
- { at: *me, patch: { x-pagination: { items: org, next: org, parameter: x } }, says: "GET /v1/me: x-pagination: `items` must name a list" }
- { at: /paths/~1v1~1render/post/responses/200/links/replay, patch: { operationId: get_me }, says: "links.replay: `get_me` must answer with the same schema" }

# Schemas
- { at: &fields /components/schemas/User/properties, patch: { x: { $ref: '#/components/schemas/Nobody' } }, says: "components.schemas.User: property `x`: $ref `#/components/schemas/Nobody` names nothing" }
- { at: *fields, patch: { x: { $ref: 'other.yaml#/Thing' } }, says: "components.schemas.User: property `x`: $ref `other.yaml#/Thing`" }
- { at: *fields, patch: { x: { type: text } }, says: 'components.schemas.User: property `x`: type "text" is none of' }
- { at: *fields, patch: { x: { type: string, enum: [a], x-values: { b: {} } } }, says: "components.schemas.User: property `x`: x-values: `b` is not in the enum" }
- { at: *fields, patch: { x: { allOf: [{ properties: { a: *text } }, { properties: { a: { type: integer } } }] } }, says: "components.schemas.UserX: property `a`: allOf: nothing is both" }
- { at: /components/schemas, patch: { Loop: { $ref: '#/components/schemas/Loop' }, User: { properties: { x: { $ref: '#/components/schemas/Loop' } } } }, says: "leads back to itself" }
