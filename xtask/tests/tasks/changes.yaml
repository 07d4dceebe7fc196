# Changes to the spec, and the verdicts that they must get.
#
#   at, patch   a JSON merge patch, and where it applies
#   from        a patch, at the same place, that makes the old spec; `patch` then applies to that
#   rename      a text to replace throughout the spec, and what replaces it; `patch` may follow
#   undo        compare the other way: from the patched spec to the real one
#   says        words that the report must have
#   breaks      "deployed", "source", "both", "nobody" or "by hand"
#   overall     the same for the whole report, where that is worse than for the change
#   order       the order to deploy in. Left out, it is "any" if no deployed program breaks, and else "sdk_first"
#   shows       words that its example must have
#   rows        how many changes the report has, where that matters
#   sends       a call that compiles before and after the change, and then sends other bytes
#   compiles    true if source that it breaks still compiles, and only means something else

# Operations
- { says: "`ping` (`GET /v1/ping`) is added", breaks: nobody, at: /paths, patch: &ping { /v1/ping: { get: { operationId: ping, responses: { '204': { description: '' } } } } } }
- { says: "`ping` (`GET /v1/ping`) is removed", breaks: both, at: /paths, patch: *ping, undo: true }
- { says: "is renamed to `erase`", breaks: source, at: "/paths/~1v1~1documents~1{id}/delete", patch: { operationId: erase } }
- { says: "moves from `GET /v1/me` to `GET /v2/me`", breaks: deployed, order: none, shows: GET /v1/me, rename: [/v1/me, /v2/me] }
- { says: "to `PUT /v1/documents/{id}`", breaks: deployed, order: none, rename: ['"delete":', '"put":'] }
- { says: "now takes a body", breaks: both, order: none, at: "/paths/~1v1~1documents~1{id}/delete", patch: { requestBody: { required: true, content: { application/json: { schema: { type: string } } } } } }
- { says: "now takes a body", breaks: nobody, at: "/paths/~1v1~1documents~1{id}/delete", patch: { requestBody: { content: { application/json: { schema: { type: string } } } } } }
- { says: "may now return 429", breaks: nobody, at: /paths/~1v1~1me/get/responses, patch: { '429': { description: '' } } }
- { says: "changes from text/html to text/plain", breaks: both, order: none, rename: [text/html, text/plain] }
- { says: "`deprecated` is set", breaks: nobody, at: /paths/~1v1~1me/get, patch: { deprecated: true } }
- { says: "moves its default server", breaks: deployed, order: none, at: /servers/0, patch: { url: 'https://api.example' } }
- { says: "gains the server `https://api.example`", breaks: nobody, at: '', patch: { servers: [{ url: 'https://api.poli.page/' }, { url: 'https://api.example' }] } }
- { says: "The request of `render` becomes optional", breaks: nobody, at: /paths/~1v1~1render/post/requestBody, patch: { required: false } }
- { says: "The request of `render` becomes optional", breaks: source, at: /paths/~1v1~1render/post/requestBody, patch: { required: false, x-rust-argument: null } }
- { says: "gains header `X-Late`", breaks: nobody, at: "/paths/~1v1~1documents~1{id}/delete/responses", from: { '299': { description: '' } }, patch: { '299': { headers: { X-Late: { schema: &text { type: string } } } } } }

# Parameters
- { says: "query parameter `full` of `get_me` is added, optional", breaks: nobody, at: /paths/~1v1~1me/get, patch: &full { parameters: [{ name: full, in: query, schema: { type: boolean } }] } }
- { says: "query parameter `full` of `get_me` is removed", breaks: both, at: /paths/~1v1~1me/get, patch: *full, undo: true }
- { says: "header parameter `X-Org` of `get_me` is added, required", breaks: both, order: none, at: /paths/~1v1~1me/get, patch: { parameters: [{ name: X-Org, in: header, required: true, schema: { type: string } }] } }
- { says: "`id` of `get_document` changes from string to int64", breaks: both, at: /components/parameters/DocumentId/schema, patch: { type: integer } }
- { says: "`Idempotency-Key` of `render` is added", breaks: nobody, at: /paths/~1v1~1render/post, patch: { parameters: [{ name: Idempotency-Key, in: header, required: true, schema: *text }] } }
- { says: "`full` of `get_me` becomes required", breaks: both, at: /paths/~1v1~1me/get, from: *full, patch: { parameters: [{ name: full, in: query, required: true, schema: { type: boolean } }] } }
- { says: "`explode` changes from `true` to `false`", breaks: deployed, order: none, shows: "?ids=a&ids=a", at: /paths/~1v1~1me/get, from: { parameters: [{ name: ids, in: query, schema: &list { type: array, items: *text } }] }, patch: { parameters: [{ name: ids, in: query, explode: false, schema: *list }] } }
- { says: "renames a path parameter", breaks: nobody, rename: ['{project}', '{slug}', '"name":"project"', '"name":"slug"'] }
- { says: "`size` of `get_me` changes from int64 to string", breaks: source, order: server_first, at: /paths/~1v1~1me/get, from: { parameters: [{ name: size, in: query, schema: { type: integer } }] }, patch: { parameters: [{ name: size, in: query, schema: *text }] } }
- { says: "`Client::get_me` change places", breaks: source, order: none, overall: both, sends: 'get_me("1", "2")', at: /paths/~1v1~1me/get, from: { parameters: [&from { name: from, in: query, required: true, schema: *text }, &to { name: to, in: query, required: true, schema: *text }] }, rename: ['"name":"from"', '"name":"until"'] }

# Fields that are sent
- { says: "`RenderRequest.dpi` is added, optional", breaks: nobody, at: /components/schemas/RenderRequest/properties, patch: { dpi: { type: integer } } }
- { says: "`RenderRequest.dpi` is added, required", breaks: both, order: none, at: /components/schemas/RenderRequest, patch: { required: [project, template, data, dpi], properties: { dpi: { type: integer } } } }
- { says: "`RenderRequest.locale` is removed", breaks: both, at: /components/schemas/RenderRequest/properties, patch: { locale: null } }
- { says: "`RenderRequest.locale` becomes required", breaks: both, at: /components/schemas/RenderRequest, patch: { required: [project, template, data, locale] } }
- { says: "`RenderRequest.template` becomes optional", breaks: source, at: /components/schemas/RenderRequest, patch: { required: [project, data] } }
- { says: "`types::RenderRequest::new` change places", breaks: source, sends: 'render(&RenderRequest::new("p", "t", Data::default()))', at: /components/schemas/RenderRequest, patch: { required: [template, project, data] } }
- { says: "`RenderRequest.locale` may now be null", breaks: source, at: /components/schemas/RenderRequest/properties/locale, patch: { nullable: true } }
- { says: "`RenderRequest.metadata` is no longer left out when it is empty", breaks: source, rows: 2, at: /components/schemas/RenderRequest/properties/metadata, patch: { x-empty-is-absent: null } }
- { says: "`RenderRequest.locale` changes from string to enum", breaks: both, at: /components/schemas/RenderRequest/properties/locale, patch: { enum: [en, fr] } }
- { says: "`RenderRequest.locale` changes from string to union", breaks: source, order: server_first, at: /components/schemas/RenderRequest/properties/locale, patch: { type: null, oneOf: [*text, { type: integer }] } }
- { says: "`maximum` changes from `2000` to `1000`", breaks: deployed, shows: '{"thumbnails":{"width":1001}}', at: /components/schemas/ThumbnailOptions/properties/width, patch: { maximum: 1000 } }
- { says: "`maximum` changes from `2000` to `4000`", breaks: nobody, at: /components/schemas/ThumbnailOptions/properties/width, patch: { maximum: 4000 } }
- { says: "`ThumbnailOptions.pages`, in its elements, changes from uint32 to number", breaks: source, order: server_first, at: /components/schemas/ThumbnailOptions/properties/pages/items, patch: { type: number } }

# Fields that are received
- { says: "`Document.title` is added, required", breaks: nobody, order: server_first, at: /components/schemas/Document, patch: { required: [documentId, organizationId, projectId, projectSlug, templateId, templateSlug, environment, apiKeyId, createdAt, pageCount, sizeBytes, format, orientation, locale, metadata, presignedPdfUrl, expiresAt, title], properties: { title: { type: string } } } }
- { says: "`DocumentProof.jws` is removed", breaks: both, at: /components/schemas/DocumentProof, patch: { required: [proof], properties: { jws: null } } }
- { says: "`Diagnostic.path` is removed", breaks: source, at: /components/schemas/Diagnostic/properties, patch: { path: null } }
- { says: "`Diagnostic.message` becomes optional", breaks: both, at: /components/schemas/Diagnostic, patch: { required: [kind] } }
- { says: "`Diagnostic.path` becomes required", breaks: source, order: server_first, at: /components/schemas/Diagnostic, patch: { required: [kind, message, path] } }
- { says: "`Organization.tier` may now be null", breaks: both, shows: '"tier":null', at: /components/schemas/Organization/properties/tier, patch: { nullable: true } }
- { says: "`Diagnostic.path` may now be null", breaks: nobody, at: /components/schemas/Diagnostic/properties/path, patch: { nullable: true, x-empty-is-absent: true } }
- { says: "`User.username` may no longer be null", breaks: source, order: server_first, at: /components/schemas/User/properties/username, patch: { nullable: null } }
- { says: "`Me.org` may no longer be null", breaks: source, order: server_first, at: /components/schemas/Me/properties/org, patch: { oneOf: null, $ref: '#/components/schemas/Organization' } }
- { says: "`Publication.fileCount` changes from uint32 to string", breaks: both, order: none, at: /components/schemas/Publication/properties/fileCount, patch: { type: string, format: null, minimum: null } }
- { says: "`Document.pageCount` changes from uint32 to uint64", breaks: both, at: /components/schemas/Document/properties/pageCount, patch: { format: int64 } }
- { says: "`Document.pageCount` changes from uint32 to uint64", breaks: both, at: /components/schemas/Document/properties/pageCount, patch: { format: uint64, minimum: null } }
- { says: "`Document.sizeBytes` changes from uint64 to uint32", breaks: source, order: server_first, at: /components/schemas/Document/properties/sizeBytes, patch: { format: int32 } }
- { says: "`Document.createdAt` changes from date-time to string", breaks: both, at: /components/schemas/Document/properties/createdAt, patch: { format: null } }
- { says: "`Auth.mode` changes from enum to string", breaks: source, at: /components/schemas/Auth/properties/mode, patch: { allOf: null, type: string } }
- { says: "`User.description` is added", breaks: nobody, at: /components/schemas/User/properties, patch: { description: { type: string } } }

# Limits: a narrower request and a wider response break, and their opposites don't
- { says: "`pattern` is set", breaks: deployed, shows: '"project":"0"', at: /components/schemas/RenderRequest/properties/project, patch: &slug { pattern: '^[a-z|]+$' } }
- { says: "`pattern`", breaks: nobody, at: /components/schemas/RenderRequest/properties/project, patch: *slug, undo: true }
- { says: "`pattern` is set", breaks: nobody, order: server_first, at: /components/schemas/Organization/properties/slug, patch: *slug }
- { says: "`pattern`", breaks: deployed, at: /components/schemas/Organization/properties/slug, patch: *slug, undo: true }
- { says: "`maxLength`", breaks: deployed, at: /components/schemas/Organization/properties/slug, from: { maxLength: 9 }, patch: { maxLength: 99 } }
- { says: "`multipleOf`", breaks: nobody, at: /components/schemas/ThumbnailOptions/properties/width, from: { multipleOf: 0.3 }, patch: { multipleOf: 0.1 } }
- { says: "`maxLength` changes from `64` to `8`", breaks: deployed, shows: '"locale":"aaaaaaaaa"', at: /components/schemas, from: { Tag: { type: string, maxLength: 64 }, RenderRequest: { properties: { locale: { type: null, allOf: [&tag { $ref: '#/components/schemas/Tag' }, { maxLength: 100 }] } } } }, patch: { Tag: { maxLength: 8 } } }
- { says: "`pattern` changes", breaks: deployed, at: /components/schemas/RenderRequest/properties/locale, from: { allOf: [{ pattern: '^[a-z]+' }, &short { pattern: '^.{2,5}$' }] }, patch: { allOf: [{ pattern: '^[a-f]+' }, *short] } }
- { says: "`pattern` changes", breaks: nobody, at: /components/schemas/RenderRequest/properties/locale, from: { pattern: '^[a-z]{2}$' }, patch: { pattern: '^[a-z]{2}(-[A-Z]{2})?$' } }
- { says: "`pattern` changes", breaks: deployed, at: /components/schemas/RenderRequest/properties/locale, from: { pattern: '^(?!x)[a-z]+$' }, patch: { pattern: '^(?!y)[a-z]+$' } }
- { says: "`format` is set to `bcp47`", breaks: deployed, at: /components/schemas/RenderRequest/properties/locale, patch: { format: bcp47 } }
- { says: "`not` changes", breaks: deployed, shows: '"locale":"fr"', at: /components/schemas, from: { Tag: { enum: [xx] }, RenderRequest: { properties: { locale: { not: *tag } } } }, patch: { Tag: { enum: [xx, fr] } } }
- { says: "`maxProperties` is set to `1`", breaks: deployed, shows: '"key2"', at: /components/schemas/Data, patch: { maxProperties: 1 } }
- { says: "`maxLength` is set to `20`", breaks: nobody, at: /components/schemas/PageFormat, patch: { maxLength: 20 } }

# Unions and allOf
- { says: "Field `Card.holder` is added, required", breaks: both, order: none, shows: '"pay":{"kind":"Card"}', at: /components/schemas, from: &subtypes { Payment: { required: [kind], properties: { kind: *text }, discriminator: { propertyName: kind } }, Card: { allOf: [&payment { $ref: '#/components/schemas/Payment' }, { properties: { number: *text } }] }, RenderRequest: { properties: { pay: *payment } } }, patch: { Card: { allOf: [*payment, { required: [holder], properties: { number: *text, holder: *text } }] } } }
- { says: "gains the alternative `Cash`", breaks: nobody, at: /components/schemas, from: *subtypes, patch: { Cash: { allOf: [*payment, { properties: { till: *text } }] } } }
- { says: "gains the alternative `string`", breaks: deployed, shows: '"to":"aaaaa"', at: /components/schemas/User/properties, from: { to: { anyOf: [&brief { type: string, maxLength: 4 }, { type: integer }] } }, patch: { to: { anyOf: [*brief, { type: integer }, { type: string, minLength: 5 }] } } }
- { says: "`User.to` may now be null", breaks: source, at: /components/schemas/User/properties, from: { to: { allOf: [{ type: object, properties: { a: *text } }, { properties: { b: *text } }] } }, patch: { to: { allOf: [{ type: object, nullable: true, properties: { a: *text } }, { properties: { b: *text } }] } } }
- { says: "b` is removed", breaks: both, shows: '"b":"a"', at: /components/schemas/RenderRequest/properties, from: { to: { properties: { a: *text, b: *text } } }, patch: { to: { properties: null, anyOf: [{ properties: { a: *text } }, *text] } } }
- { says: "`maxLength` changes from `64` to `8`", breaks: deployed, at: /components/schemas/RenderRequest/properties, from: { to: { oneOf: [{ properties: { a: { type: string, maxLength: 64 } } }, { properties: { b: *text } }] } }, rename: ['"maxLength":64', '"maxLength":8'] }
- { says: "has a tag for `User` that changes", breaks: deployed, order: none, at: /components/schemas/Me/properties, from: { by: { oneOf: [{ $ref: '#/components/schemas/User' }, { $ref: '#/components/schemas/Organization' }], discriminator: { propertyName: kind, mapping: { a: User, b: Organization, c: Organization } } } }, patch: { by: { discriminator: { mapping: { c: User } } } } }
- { says: "`discriminator` changes from `kind` to `sort`", breaks: deployed, order: none, shows: '"sort":"Card"', at: /components/schemas, from: { Card: &both { required: [kind, sort], properties: { kind: *text, sort: *text } }, Cash: *both, User: { properties: { pay: { oneOf: [{ $ref: '#/components/schemas/Card' }, { $ref: '#/components/schemas/Cash' }], discriminator: { propertyName: kind } } } } }, rename: ['"propertyName":"kind"', '"propertyName":"sort"'] }
- { says: "The request of `render` is narrower overall", breaks: deployed, shows: '"to":"aaaaa"', at: /components/schemas/RenderRequest/properties, from: { to: { oneOf: [{ type: string, maxLength: 4 }, &long { type: string, minLength: 5 }] } }, patch: { to: { oneOf: [{ type: string, maxLength: 6 }, *long] } } }
- { says: "The response of `get_me` is wider overall", breaks: deployed, order: none, at: /components/schemas/Organization, patch: { type: null } }
- { says: "gains the alternative `Organization`", breaks: nobody, at: /components/schemas/RenderRequest/properties, from: &one { to: { oneOf: [*text, &user { $ref: '#/components/schemas/User' }] } }, patch: &two { to: { oneOf: [*text, *user, { $ref: '#/components/schemas/Organization' }] } } }
- { says: "loses the alternative `Organization`", breaks: both, at: /components/schemas/RenderRequest/properties, from: *one, patch: *two, undo: true }
- { says: "loses the alternative `Organization`", breaks: source, at: /components/schemas/Document/properties, from: *one, patch: *two, undo: true }
- { says: "b` is added, required", breaks: both, order: none, at: /components/schemas/RenderRequest/properties, from: { x: { allOf: [&a { properties: { a: *text } }, { properties: { c: *text } }] } }, patch: { x: { allOf: [*a, { required: [b], properties: { b: *text, c: *text } }] } } }
- { says: "changes its type from `RenderRequestToVariant0` to `RenderRequestToVariant1`", breaks: source, at: /components/schemas/RenderRequest/properties, from: { to: { anyOf: [&short_a { properties: { a: &nested { properties: { b: *brief } } } }, &long_c { required: [c], properties: { c: *nested } }] } }, patch: { to: { anyOf: [*long_c, *short_a] } } }
- { says: "changes its type from `RenderRequestToVariant0` to `RenderRequestToVariant1`", breaks: source, compiles: true, at: /components/schemas/RenderRequest/properties, from: { to: { oneOf: [&if_short { required: [a], properties: { a: *brief } }, &if_long { required: [a], properties: { a: *long } }] } }, patch: { to: { oneOf: [*if_long, *if_short] } } }
- { says: "`Warm` loses the value `pink`", breaks: source, at: /components/schemas, from: { Warm: { enum: [red, pink] }, Cold: { enum: [blue, teal] }, RenderRequest: { properties: { ink: { oneOf: [{ $ref: '#/components/schemas/Warm' }, { $ref: '#/components/schemas/Cold' }] } } } }, patch: { Warm: { enum: [red] }, Cold: { enum: [blue, teal, pink] } } }
- { says: "changes from enum to union", breaks: source, rows: 2, order: server_first, at: /components/schemas/RenderRequest/properties, from: { to: { enum: [a, b] } }, patch: { to: { enum: null, anyOf: [{ enum: [a, b] }, { type: integer }] } } }
- { says: "gains the value `void`", breaks: nobody, rows: 1, at: /components/schemas/RenderRequest/properties, from: { state: { oneOf: [{ const: paid }, { const: due }] } }, patch: { state: { oneOf: [{ const: void }, { const: due }, { const: paid }] } } }
- { says: "has a tag for `User` that changes", breaks: deployed, order: none, at: /components/schemas, from: { User: &versioned { properties: { v: { type: integer } } }, Organization: *versioned, Me: { properties: { by: { oneOf: [*user, { $ref: '#/components/schemas/Organization' }], discriminator: { propertyName: v, mapping: { '1': User, '2': Organization, '3': Organization } } } } } }, patch: { Me: { properties: { by: { discriminator: { mapping: { '3': User } } } } } } }

# Fields that go one way, secrets and decimals
- { says: "`RenderRequest.locale` becomes `readOnly`", breaks: both, rows: 2, at: /components/schemas/RenderRequest/properties/locale, patch: &read_only { readOnly: true } }
- { says: "`RenderRequest.locale` is no longer `readOnly`", breaks: nobody, rows: 1, at: /components/schemas/RenderRequest/properties/locale, patch: *read_only, undo: true }
- { says: "`User.email` becomes `readOnly`", breaks: source, rows: 1, at: /components/schemas/User/properties/email, patch: *read_only }
- { says: "`User.email` changes from string to secret", breaks: source, rows: 1, at: /components/schemas/User/properties/email, patch: { x-secret: true } }
- { says: "`User.rate` changes from number to decimal", breaks: source, rows: 1, at: /components/schemas/User/properties, from: { rate: { type: number } }, patch: { rate: { format: decimal } } }

# Effects
- { says: "`x-effect` changes from none to stores", breaks: deployed, at: /paths/~1v1~1integrity~1verify/post, patch: { x-effect: null } }
- { says: "`x-effect` changes from stores to none", breaks: nobody, order: server_first, at: /paths/~1v1~1integrity~1verify/post, patch: { x-effect: null }, undo: true }
- { says: "`x-effect` changes from stores to deduplicates", breaks: nobody, order: server_first, at: /paths/~1v1~1render/post, patch: { x-effect: deduplicates } }
- { says: "`x-effect` changes from deduplicates to stores", breaks: deployed, at: /paths/~1v1~1render/post, patch: { x-effect: deduplicates }, undo: true }
- { says: "loses its `replay` link", breaks: deployed, at: /paths, from: &copy { /v1/copy: { post: { operationId: copy, responses: { '200': { description: '', content: &document { application/json: { schema: { $ref: '#/components/schemas/Document' } } }, links: { replay: { operationId: get_document, parameters: { id: '$response.body#/documentId' } } } } } } } }, patch: { /v1/copy: { post: { responses: { '200': { links: null } } } } } }
- { says: "has a `replay` link with another id", breaks: deployed, order: none, rename: ['body#/documentId', 'body#/organizationId'] }
- { says: "`STORAGE_ERROR` must now never be retried", breaks: deployed, at: /components/schemas/ErrorCode/x-values/STORAGE_ERROR, patch: { neverRetried: true } }
- { says: "`next` of `x-pagination` changes", breaks: deployed, order: none, at: /paths, from: &pages { /v1/all: { get: { operationId: all, x-pagination: { items: ids, next: next, parameter: at }, parameters: [{ name: at, in: query, schema: *text }], responses: { '200': { description: '', content: { application/json: { schema: { properties: { ids: *list, next: *text, after: *text } } } } } } } } }, patch: { /v1/all: { get: { x-pagination: { next: after } } } } }
- { says: "`x-pagination` is removed", breaks: source, at: /paths, from: *pages, patch: { /v1/all: { get: { x-pagination: null } } } }

# Defaults
- { says: "`default` changes from `400` to `800`", breaks: deployed, order: none, shows: '{"thumbnails":{}}', at: /components/schemas/ThumbnailOptions/properties/width, patch: { default: 800 } }
- { says: "`default` changes from `false` to `true`", breaks: deployed, order: none, shows: GET /v1/me, at: /paths/~1v1~1me/get, from: &off { parameters: [{ name: full, in: query, schema: { type: boolean, default: false } }] }, patch: { parameters: [{ name: full, in: query, schema: { type: boolean, default: true } }] } }
- { says: "`default` is set to `false`", breaks: nobody, order: server_first, at: /paths/~1v1~1me/get, from: *full, patch: *off }

# Servers and security
- { says: "from `https://us.poli.page` to `https://eu.poli.page`", breaks: deployed, order: none, at: /servers/0, from: { url: 'https://{region}.poli.page', variables: { region: { default: us } } }, patch: { variables: { region: { default: eu } } } }
- { says: "loses the server `https://eu.poli.page`", breaks: deployed, at: /servers/0, from: { url: 'https://{region}.poli.page', variables: { region: { default: us, enum: [us, eu] } } }, patch: { variables: { region: { enum: [us] } } } }
- { says: "takes `apiKey` (basic), where it took `apiKey` (bearer)", breaks: deployed, order: none, at: /components/securitySchemes/apiKey, patch: { scheme: basic } }
- { says: "takes `apiKey` (bearer, `admin`), where it took `apiKey` (bearer)", breaks: deployed, shows: GET /v1/me, at: /paths/~1v1~1me/get, patch: &admin { security: [{ apiKey: [admin] }] } }
- { says: "takes `apiKey` (bearer), where it took `apiKey` (bearer, `admin`)", breaks: nobody, order: server_first, at: /paths/~1v1~1me/get, patch: *admin, undo: true }
- { says: "takes no key", breaks: nobody, order: server_first, at: /paths/~1v1~1me/get, patch: &open { security: [] } }
- { says: "where it took no key", breaks: deployed, at: /paths/~1v1~1me/get, patch: *open, undo: true }
- { says: "takes `serviceKey` (bearer)", breaks: deployed, order: none, at: '', patch: { components: { securitySchemes: { serviceKey: { type: http, scheme: bearer } } }, paths: { /v1/me: { get: { security: [{ serviceKey: [] }] } } } } }
- { says: "takes `token` (bearer)", breaks: nobody, rename: ['"apiKey"', '"token"'] }

# Statuses, error bodies and headers
- { says: "may now return 202", breaks: both, rows: 1, shows: '{"job":"a"}', at: /paths/~1v1~1me/get/responses, patch: { '202': { description: '', content: { application/json: { schema: { type: object, required: [job], properties: { job: *text } } } } } } }
- { says: "may now return 201", breaks: nobody, rows: 1, at: "/paths/~1v1~1documents~1{id}/get/responses", patch: { '201': { description: '', content: *document } } }
- { says: "no longer returns 200", breaks: both, shows: GET /v1/me, at: /paths/~1v1~1me/get/responses, patch: { '200': null } }
- { says: "no longer returns 415", breaks: source, rows: 1, undo: true, at: /paths/~1v1~1me/get/responses, from: { default: null }, patch: { '415': { description: '', content: { application/json: { schema: { properties: { why: *text } } } } } } }
- { says: "may now return 204", breaks: both, rows: 1, at: /paths/~1v1~1me/get/responses, patch: { '204': { description: '' } } }
- { says: "may now return 429", breaks: deployed, order: none, at: /paths/~1v1~1me/get/responses, patch: { '429': { description: '', content: { application/json: { schema: *text } } } } }
- { says: "`ErrorBody.requestId` becomes optional", breaks: both, shows: '{"error":"a"}', at: /components/schemas/ErrorBody, patch: { required: [error] } }
- { says: "`ErrorBody.hint` is added, optional", breaks: nobody, order: server_first, at: /components/schemas/ErrorBody/properties, patch: { hint: *text } }
- { says: "`ErrorBody.detail` is removed", breaks: source, at: /components/schemas/ErrorBody, patch: { additionalProperties: false, properties: { detail: null } } }
- { says: "loses header `X-Document-Page-Count`", breaks: source, at: &headers "/paths/~1v1~1documents~1{id}~1preview/get/responses/200/headers", patch: { X-Document-Page-Count: null } }
- { says: "loses header `X-Pages`", breaks: both, at: *headers, patch: { X-Pages: { required: true, x-rust-name: pages, schema: *text } }, undo: true }
- { says: "Header `X-Document-Page-Count` changes from uint64 to string", breaks: both, shows: "X-Document-Page-Count: a", at: *headers, patch: { X-Document-Page-Count: { schema: { type: string, minimum: null } } } }

# Webhooks, which the API sends and programs respond to
- { says: "The webhook `paid` (`POST`) is added", breaks: nobody, at: '', patch: &paid { webhooks: { paid: { post: { parameters: [{ name: Signature, in: header, required: true, schema: *text }], requestBody: { content: { application/json: { schema: { type: object, required: [id], properties: { id: { type: string, maxLength: 9 } } } } } }, responses: { '200': { description: '' } } } } } } }
- { says: "The webhook `paid` (`POST`) is removed", breaks: both, at: '', patch: *paid, undo: true }
- { says: "`maxLength` changes from `9` to `12`", breaks: deployed, shows: '{"id":"aaaaaaaaaa"}', at: '', from: *paid, rename: ['"maxLength":9', '"maxLength":12'] }
- { says: "`maxLength` changes from `9` to `5`", breaks: nobody, order: server_first, at: '', from: *paid, rename: ['"maxLength":9', '"maxLength":5'] }
- { says: "`signature` of the webhook `paid` is removed", breaks: deployed, at: '', from: *paid, patch: { webhooks: { paid: { post: { parameters: [] } } } } }
- { says: "The 200 response to the webhook `paid` is removed", breaks: deployed, at: '', from: *paid, patch: { webhooks: { paid: { post: { responses: { '200': null, '204': { description: '' } } } } } } }
- { says: "`retry` of the webhook `paid`: `default` changes", breaks: deployed, order: none, at: '', from: { webhooks: { paid: { post: { parameters: [{ name: retry, in: query, schema: { type: string, default: never } }] } } } }, rename: ['"default":"never"', '"default":"soon"'] }
- { says: "`Receipt.state` becomes required", breaks: deployed, shows: "200, in response to POST webhook `paid`", at: '', from: &receipt { webhooks: { paid: { post: { responses: { '200': { description: '', content: { application/json: { schema: { $ref: '#/components/schemas/Receipt' } } } } } } } }, components: { schemas: { Receipt: { properties: { state: *text } } } } }, patch: { components: { schemas: { Receipt: { required: [state] } } } } }
- { says: "`Receipt.note` is added, optional", breaks: nobody, at: '', from: *receipt, patch: { components: { schemas: { Receipt: { properties: { note: *text } } } } } }
- { says: "webhook `paid` changes from nothing to application/json", breaks: deployed, order: none, at: '', from: *paid, patch: *receipt }
- { says: "`x-seen` of the 200 response to the webhook `paid` is added", breaks: deployed, order: none, at: '', from: *paid, patch: { webhooks: { paid: { post: { responses: { '200': { headers: { X-Seen: { required: true, schema: *text } } } } } } } } }
# The parameter's type asks for the name that the other webhook's payload has.
- { says: "`late_payload` of the webhook `paid` is added", breaks: nobody, at: '', from: { webhooks: { paid: { post: {} }, paid_late: { post: { requestBody: { content: { application/json: { schema: { properties: { id: *text } } } } } } } } }, patch: { webhooks: { paid: { post: { parameters: [{ name: late_payload, in: query, schema: { enum: [a] } }] } } } } }
- { says: "The webhook `paid` takes no key", breaks: deployed, at: '', from: *paid, patch: { webhooks: { paid: { post: { security: [] } } } } }

# Enums
- { says: "`Orientation` gains the value `square`", breaks: nobody, at: /components/schemas/Orientation, patch: { enum: [square, portrait, landscape] } }
- { says: "`ImageFormat` loses the value `bmp`", breaks: both, shows: '"format":"bmp"', undo: true, at: /components/schemas/ImageFormat, patch: { enum: [jpeg, webp, png, bmp] } }
- { says: "`Role` loses the value `admin`", breaks: source, at: /components/schemas/Role, patch: { enum: [owner, developer] } }
- { says: "`ErrorCode` gains the value `NEW`", breaks: nobody, rename: ['"enum":["API_KEY_EXPIRED"', '"enum":["NEW","API_KEY_EXPIRED"'] }
- { says: "`ErrorCode` loses the value `OLD`", breaks: source, undo: true, rename: ['"enum":["API_KEY_EXPIRED"', '"enum":["OLD","API_KEY_EXPIRED"'] }

# Renames
- { says: "Type `DocumentProof` is renamed to `Proof`", breaks: source, rows: 1, rename: [DocumentProof, Proof] }
- { says: "`Publication.logId` is renamed to `entryId`", breaks: both, order: none, rows: 1, shows: '"entryId":"a"', rename: [logId, entryId] }
- { says: "`Publication.logId` is renamed to `entryId`", breaks: deployed, order: none, rows: 1, rename: [logId, entryId], at: /components/schemas/Publication/properties/entryId, patch: { x-rust-name: log_id } }
- { says: "`Document.pageCount` is renamed to `pages`", breaks: deployed, rows: 1, rename: [pageCount, pages], at: /components/schemas/Document/properties/pages, patch: { x-formerly: pageCount } }
- { says: "has a `replay` link with another id", breaks: deployed, rows: 2, rename: [documentId, uid], at: /components/schemas/Document/properties/uid, patch: { x-formerly: documentId } }
- { says: "`Document.pageCount` is now also read as `pages`", breaks: nobody, rows: 1, at: /components/schemas/Document/properties/pageCount, patch: { x-formerly: pages, x-rust-name: page_count } }
- { says: "`next` of `x-pagination` changes", breaks: deployed, at: /paths, from: *pages, patch: { /v1/all: { get: { x-pagination: { next: later }, responses: { '200': { content: { application/json: { schema: { properties: { next: null, later: { type: string, x-formerly: next } } } } } } } } } } }
- { says: "`RenderRequest.project` is renamed to `slug`", breaks: deployed, order: none, rows: 2, shows: '"project":"a"', at: /components/schemas/RenderRequest, patch: { required: [slug, template, data], properties: { project: null, slug: { type: string, x-rust-name: project } } } }
- { says: "renames the value `png` to `PNG`", breaks: deployed, order: none, rows: 1, at: /components/schemas/ImageFormat, patch: { enum: [jpeg, webp, PNG] } }
- { says: "`full` of `get_me` is renamed to `all`", breaks: deployed, order: none, rows: 1, shows: "?full=", at: /paths/~1v1~1me/get, from: *full, patch: { parameters: [{ name: all, x-rust-name: full, in: query, schema: { type: boolean } }] } }
- { says: "`full` of `get_me` is renamed to `all`", breaks: both, order: none, rows: 1, at: /paths/~1v1~1me/get, from: *full, rename: ['"full"', '"all"'] }
- { says: "Operation `all` is renamed to `every`", breaks: source, rows: 1, at: /paths, from: *pages, patch: { /v1/all: { get: { operationId: every } } } }
- { says: "Operation `get_document` is renamed to `fetch`", breaks: source, rows: 1, rename: ['"get_document"', '"fetch"'] }
- { says: "is now `types::User.mail`", breaks: source, rows: 1, at: /components/schemas/User/properties/email, patch: { x-rust-name: mail } }
- { says: "What `types::RenderRequest.locale` stood for", breaks: source, sends: 'render(&RenderRequest::new("p", "t", Data::default()).with_locale("fr"))', at: /components/schemas/RenderRequest/properties, patch: { locale: { x-rust-name: environment }, environment: { x-rust-name: locale } } }

# No rule
- { says: "moves its default server", breaks: by hand, order: undecided, at: '', patch: { servers: [{ url: 'https://api.example' }, { url: 'https://api.poli.page' }] } }
- { says: "`x-billing` is set", breaks: by hand, order: undecided, at: /paths/~1v1~1me/get, patch: { x-billing: true } }
- { says: "The path `/v1/me`: `x-rate` is set to `5`", breaks: by hand, order: undecided, at: /paths/~1v1~1me, patch: { x-rate: 5 } }
- { says: "`encoding` changes", breaks: by hand, order: undecided, at: /paths, from: { /v1/logo: { put: { operationId: set_logo, requestBody: { content: { multipart/form-data: { schema: { properties: { file: { type: string, format: binary } } }, encoding: { file: { contentType: 'image/png, image/gif' } } } } }, responses: { '204': { description: '' } } } } }, rename: [', image/gif', ''] }
- { says: "gains `code`, which hides `error`", breaks: by hand, order: undecided, at: /components/schemas/ErrorBody/properties, patch: { code: *text } }
