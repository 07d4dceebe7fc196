# Specs that the generator cannot handle: a JSON merge patch, where it applies, and the message.

# The document
- { at: '', patch: { openapi: 3.1.0 }, says: "openapi: progenitor reads version 3.0.x only" }
- { at: '', patch: { servers: null }, says: "servers: the first is the default base URL" }
- { at: /servers/0, patch: { url: 'https://{region}.example' }, says: "servers: the first is the default base URL" }
- { at: /paths, patch: { v1/ping: {} }, says: "v1/ping: a path must start with `/`" }
- { at: /paths/~1v1~1me, patch: { Post: {} }, says: "/v1/me: `Post` is none of get, put" }

# Operations
- { at: &me /paths/~1v1~1me/get, patch: { operationId: null }, says: "GET /v1/me: operationId is missing" }
- { at: *me, patch: { operationId: getDocument }, says: "GET /v1/me: operationId `getDocument` is taken by GET /v1/documents/{id}" }
- { at: *me, patch: { operationId: 2fa_status }, says: "GET /v1/me: operationId: `2fa_status` cannot be the name of a method" }
- { at: *me, patch: { operationId: new }, says: "GET /v1/me: operationId: the SDK itself uses `new`" }
- { at: *me, patch: { paramters: [] }, says: "GET /v1/me: `paramters` is none of" }
- { at: *me, patch: { servers: [{ url: 'https://other.example' }] }, says: "GET /v1/me: servers: a client has one base URL" }
- { at: *me, patch: { tags: 7 }, says: "GET /v1/me: tags: invalid type" }
- { at: *me, patch: { responses: { '201': { description: '', content: { text/plain: {} } } } }, says: "GET /v1/me: responses: the 2xx answers must have one body type" }
- { at: *me, patch: { responses: { '200': null } }, says: "GET /v1/me: responses: the 2xx answers must have one body type" }
- { at: *me, patch: { responses: { '200': { content: { application/json: { schema: null } } } } }, says: "GET /v1/me: responses: a JSON body needs a schema" }
- { at: *me, patch: { requestBody: { content: { multipart/form-data: {} } } }, says: "GET /v1/me: requestBody: it must be application/json" }
- { at: *me, patch: { parameters: [{ name: x, in: cookie, schema: &text { type: string } }] }, says: 'GET /v1/me: parameter "x": `in: cookie` is not supported' }
- { at: *me, patch: { parameters: [{ name: x, in: path, required: true, schema: *text }] }, says: 'GET /v1/me: the path has {}, but the path parameters are {"x"}' }
- { at: *me, patch: { parameters: [{ name: headerMap, in: query, schema: *text }] }, says: "GET /v1/me: progenitor itself uses the name `header_map`" }

# Schemas
- { at: &fields /components/schemas/User/properties, patch: { x: { $ref: '#/components/schemas/Nobody' } }, says: "components.schemas.User: property `x`: $ref `#/components/schemas/Nobody` names nothing" }
- { at: *fields, patch: { x: { $ref: '#/components/schemas/Role', nullable: true } }, says: "components.schemas.User: property `x`: `nullable` has no effect beside a $ref" }
- { at: *fields, patch: { x: { type: text } }, says: 'components.schemas.User: property `x`: type "text" is none of' }
- { at: *fields, patch: { x: { type: array } }, says: "components.schemas.User: property `x`: an array needs `items`" }
- { at: *fields, patch: { x: { type: string, enum: [a, 1] } }, says: "components.schemas.UserX: enum: quote every value" }
- { at: *fields, patch: { x: { type: string, enum: [a, a] } }, says: components.schemas.UserX }
- { at: *fields, patch: { x: { type: string, enum: [a], x-values: { b: {} } } }, says: "components.schemas.User: property `x`: x-values: `b` is not in the enum" }
- { at: *fields, patch: { user_name: {}, userName: {} }, says: components.schemas.User }
- { at: *fields, patch: { id: { writeOnly: true } }, says: "components.schemas.User: `id` is required, but being writeOnly" }
- { at: *fields, patch: { x: { properties: { a: {} }, oneOf: [*text, { type: integer }] } }, says: "components.schemas.UserX: properties and oneOf cannot stand side by side" }
- { at: *fields, patch: { x: { allOf: [{ properties: { a: *text } }, { properties: { a: { type: integer } } }] } }, says: "components.schemas.User: property `x`: allOf: properties: the parts disagree on `a`" }
- { at: *fields, patch: { x: { allOf: [{ properties: { a: {} } }, { properties: { b: {} }, additionalProperties: *text }] } }, says: "components.schemas.UserX: an object cannot have both" }
- at: *fields
  patch: { x: { oneOf: [{ required: [kind], properties: { kind: { enum: [cat] } } }, { required: [kind], properties: { kind: { enum: [dog] }, bark: {} } }] } }
  says: "components.schemas.UserX: an answer takes the first alternative that fits, so `UserXVariant1` would be read as `UserXVariant0`"
- { at: /components/schemas/User, patch: { required: [age] }, says: "components.schemas.User: `age` is required, but is not among the properties" }
- { at: &schemas /components/schemas, patch: { Loop: { $ref: '#/components/schemas/Loop' } }, says: "components.schemas.Loop: $ref `#/components/schemas/Loop` leads back to itself" }
- { at: *schemas, patch: { Result: { properties: { a: {} } }, User: { properties: { x: { $ref: '#/components/schemas/Result' } } } }, says: "components.schemas.Result: `Result` cannot be the name" }
- { at: *schemas, patch: { Blob: { properties: { a: {} } }, User: { properties: { x: { $ref: '#/components/schemas/Blob' } } } }, says: "components.schemas.Blob: `Blob` stands for a handwritten type" }
