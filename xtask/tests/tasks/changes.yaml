# Changes to the spec, and the verdicts that they must get.
#
#   at, patch   a JSON merge patch, and where it applies
#   from        a patch, at the same place, that makes the old spec; `patch` then applies to that
#   rename      a text to replace throughout the spec, and what replaces it
#   undo        compare the other way: from the patched spec to the real one
#   says        words that the report must have
#   breaks      "deployed", "source", "both", "nobody", "no rule" or "source, and no rule"
#   program     statements that compile before the change; the compiler must agree with the verdict

# Operations
- { says: "`ping` (`GET /v1/ping`) is added", breaks: nobody, at: /paths, patch: &ping { /v1/ping: { get: { operationId: ping, responses: { '204': { description: '' } } } } } }
- { says: "`ping` (`GET /v1/ping`) is removed", breaks: both, at: /paths, patch: *ping, undo: true, program: "let _ = client.ping();" }
- { says: "is renamed to `erase`", breaks: source, at: "/paths/~1v1~1documents~1{id}/delete", patch: { operationId: erase }, program: 'let _ = client.delete_document("d");' }
- { says: "moves from `GET /v1/me` to `GET /v2/me`", breaks: deployed, rename: [/v1/me, /v2/me], program: "let _ = client.get_me();" }
- { says: "to `PUT /v1/documents/{id}`", breaks: deployed, rename: ['"delete":', '"put":'] }
- { says: "now takes a body", breaks: both, at: "/paths/~1v1~1documents~1{id}/delete", patch: { requestBody: { required: true, content: { application/json: { schema: { type: string } } } } } }
- { says: "now takes a body", breaks: nobody, at: "/paths/~1v1~1documents~1{id}/delete", patch: { requestBody: { content: { application/json: { schema: { type: string } } } } }, program: 'let _ = client.delete_document("d");' }
- { says: "may now answer 429", breaks: nobody, at: /paths/~1v1~1me/get/responses, patch: { '429': { description: '' } } }
- { says: "changes from text/html to text/plain", breaks: both, rename: [text/html, text/plain] }
- { says: "`deprecated` is set", breaks: nobody, at: /paths/~1v1~1me/get, patch: { deprecated: true } }
- { says: "list of servers", breaks: deployed, at: /servers/0, patch: { url: 'https://api.example' } }
- { says: "list of servers", breaks: nobody, at: '', patch: { servers: [{ url: 'https://api.poli.page/' }, { url: 'https://api.example' }] } }
- { says: "The request of `render` becomes optional", breaks: nobody, at: /paths/~1v1~1render/post/requestBody, patch: { required: false } }
- { says: "gains header `X-Late`", breaks: nobody, at: "/paths/~1v1~1documents~1{id}/delete/responses", from: { '299': { description: '' } }, patch: { '299': { headers: { X-Late: { schema: &text { type: string } } } } } }

# Parameters
- { says: "query parameter `full` of `get_me` is added, optional", breaks: nobody, at: /paths/~1v1~1me/get, patch: &full { parameters: [{ name: full, in: query, schema: { type: boolean } }] }, program: "let _ = client.get_me();" }
- { says: "query parameter `full` of `get_me` is removed", breaks: both, at: /paths/~1v1~1me/get, patch: *full, undo: true }
- { says: "header parameter `X-Org` of `get_me` is added, required", breaks: both, at: /paths/~1v1~1me/get, patch: { parameters: [{ name: X-Org, in: header, required: true, schema: { type: string } }] } }
- { says: "`id` of `get_document` changes from string to int64", breaks: both, at: /components/parameters/DocumentId/schema, patch: { type: integer } }
- { says: "`Idempotency-Key` of `render` is added", breaks: nobody, at: /paths/~1v1~1render/post, patch: { parameters: [{ name: Idempotency-Key, in: header, required: true, schema: *text }] } }
- { says: "`full` of `get_me` becomes required", breaks: both, at: /paths/~1v1~1me/get, from: *full, patch: { parameters: [{ name: full, in: query, required: true, schema: { type: boolean } }] } }
- { says: '"explode":false', breaks: deployed, at: /paths/~1v1~1me/get, from: { parameters: [{ name: ids, in: query, schema: &list { type: array, items: *text } }] }, patch: { parameters: [{ name: ids, in: query, explode: false, schema: *list }] } }
- { says: "renames a path parameter", breaks: nobody, rename: ['{project}', '{slug}', '"name":"project"', '"name":"slug"'] }

# Fields that are sent
- { says: "`RenderRequest.dpi` is added, optional", breaks: nobody, at: /components/schemas/RenderRequest/properties, patch: { dpi: { type: integer } }, program: "RenderRequest::new(\"p\", \"t\", data).locale = None;" }
- { says: "`RenderRequest.dpi` is added, required", breaks: both, at: /components/schemas/RenderRequest, patch: { required: [project, template, data, dpi], properties: { dpi: { type: integer } } }, program: "let _ = RenderRequest::new(\"p\", \"t\", data);" }
- { says: "`RenderRequest.locale` is removed", breaks: both, at: /components/schemas/RenderRequest/properties, patch: { locale: null } }
- { says: "`RenderRequest.locale` becomes required", breaks: both, at: /components/schemas/RenderRequest, patch: { required: [project, template, data, locale] } }
- { says: "`RenderRequest.template` becomes optional", breaks: source, at: /components/schemas/RenderRequest, patch: { required: [project, data] } }
- { says: "`RenderRequest::new` change order", breaks: source, at: /components/schemas/RenderRequest, patch: { required: [template, project, data] } }
- { says: "`RenderRequest.locale` may now be null", breaks: nobody, at: /components/schemas/RenderRequest/properties/locale, patch: { nullable: true }, program: "let _ = RenderRequest::new(\"p\", \"t\", data).with_locale(\"fr\");" }
- { says: "`RenderRequest.locale` changes from string to enum", breaks: both, at: /components/schemas/RenderRequest/properties/locale, patch: { enum: [en, fr] } }
- { says: "`RenderRequest.locale` changes from string to union", breaks: source, at: /components/schemas/RenderRequest/properties/locale, patch: { type: null, oneOf: [*text, { type: integer }] } }
- { says: "`maximum` changes from `2000` to `1000`", breaks: deployed, at: /components/schemas/ThumbnailOptions/properties/width, patch: { maximum: 1000 } }
- { says: "`maximum` changes from `2000` to `4000`", breaks: nobody, at: /components/schemas/ThumbnailOptions/properties/width, patch: { maximum: 4000 } }
- { says: "`ThumbnailOptions.pages`, in its elements, changes from uint32 to number", breaks: source, at: /components/schemas/ThumbnailOptions/properties/pages/items, patch: { type: number } }

# Fields that are received
- { says: "`Document.title` is added, required", breaks: nobody, at: /components/schemas/Document, patch: { required: [documentId, organizationId, projectId, projectSlug, templateId, templateSlug, environment, apiKeyId, createdAt, pageCount, sizeBytes, format, orientation, locale, metadata, presignedPdfUrl, expiresAt, title], properties: { title: { type: string } } } }
- { says: "`DocumentProof.jws` is removed", breaks: both, at: /components/schemas/DocumentProof, patch: { required: [proof], properties: { jws: null } } }
- { says: "`Diagnostic.path` is removed", breaks: source, at: /components/schemas/Diagnostic/properties, patch: { path: null }, program: "let _ = |flaw: Diagnostic| flaw.path;" }
- { says: "`Diagnostic.message` becomes optional", breaks: both, at: /components/schemas/Diagnostic, patch: { required: [kind] } }
- { says: "`Diagnostic.path` becomes required", breaks: source, at: /components/schemas/Diagnostic, patch: { required: [kind, message, path] } }
- { says: "`Organization.tier` may now be null", breaks: both, at: /components/schemas/Organization/properties/tier, patch: { nullable: true }, program: "let _ = |org: Organization| -> String { org.tier };" }
- { says: "`Diagnostic.path` may now be null", breaks: nobody, at: /components/schemas/Diagnostic/properties/path, patch: { nullable: true } }
- { says: "`User.username` may no longer be null", breaks: source, at: /components/schemas/User/properties/username, patch: { nullable: null } }
- { says: "`Me.org` may no longer be null", breaks: source, at: /components/schemas/Me/properties/org, patch: { oneOf: null, $ref: '#/components/schemas/Organization' } }
- { says: "`Publication.fileCount` changes from uint32 to string", breaks: both, at: /components/schemas/Publication/properties/fileCount, patch: { type: string, format: null, minimum: null } }
- { says: "`Document.pageCount` changes from uint32 to uint64", breaks: both, at: /components/schemas/Document/properties/pageCount, patch: { format: int64 } }
- { says: "`Document.pageCount` changes from uint32 to uint64", breaks: both, at: /components/schemas/Document/properties/pageCount, patch: { format: uint64, minimum: null } }
- { says: "`Document.sizeBytes` changes from uint64 to uint32", breaks: source, at: /components/schemas/Document/properties/sizeBytes, patch: { format: int32 } }
- { says: "`Document.createdAt` changes from date-time to string", breaks: both, at: /components/schemas/Document/properties/createdAt, patch: { format: null } }
- { says: "`Auth.mode` changes from enum to string", breaks: source, at: /components/schemas/Auth/properties/mode, patch: { allOf: null, type: string } }
- { says: "`User.description` is added", breaks: nobody, at: /components/schemas/User/properties, patch: { description: { type: string } } }

# Limits: a narrower request and a wider answer break, and their opposites don't
- { says: "`pattern` is set", breaks: deployed, at: /components/schemas/RenderRequest/properties/project, patch: &slug { pattern: '^[a-z|]+$' } }
- { says: "`pattern`", breaks: nobody, at: /components/schemas/RenderRequest/properties/project, patch: *slug, undo: true }
- { says: "`pattern` is set", breaks: nobody, at: /components/schemas/Organization/properties/slug, patch: *slug }
- { says: "`pattern`", breaks: deployed, at: /components/schemas/Organization/properties/slug, patch: *slug, undo: true }
- { says: "`maxLength`", breaks: deployed, at: /components/schemas/Organization/properties/slug, from: { maxLength: 9 }, patch: { maxLength: 99 } }
- { says: "`multipleOf`", breaks: nobody, at: /components/schemas/ThumbnailOptions/properties/width, from: { multipleOf: 0.3 }, patch: { multipleOf: 0.1 } }

# Unions and allOf
- { says: "gains the alternative `Organization`", breaks: nobody, at: /components/schemas/RenderRequest/properties, from: &one { to: { oneOf: [*text, &user { $ref: '#/components/schemas/User' }] } }, patch: &two { to: { oneOf: [*text, *user, { $ref: '#/components/schemas/Organization' }] } } }
- { says: "loses the alternative `Organization`", breaks: both, at: /components/schemas/RenderRequest/properties, from: *one, patch: *two, undo: true }
- { says: "loses the alternative `Organization`", breaks: source, at: /components/schemas/Document/properties, from: *one, patch: *two, undo: true }
- { says: "b` is added, required", breaks: both, at: /components/schemas/RenderRequest/properties, from: { x: { allOf: [&a { properties: { a: *text } }, { properties: { c: *text } }] } }, patch: { x: { allOf: [*a, { required: [b], properties: { b: *text, c: *text } }] } } }

# Effects
- { says: "`x-effect` changes from none to stores", breaks: deployed, at: /paths/~1v1~1integrity~1verify/post, patch: { x-effect: null } }
- { says: "`x-effect` changes from stores to none", breaks: nobody, at: /paths/~1v1~1integrity~1verify/post, patch: { x-effect: null }, undo: true }
- { says: "`x-effect` changes from stores to deduplicates", breaks: nobody, at: /paths/~1v1~1render/post, patch: { x-effect: deduplicates } }
- { says: "`x-effect` changes from deduplicates to stores", breaks: deployed, at: /paths/~1v1~1render/post, patch: { x-effect: deduplicates }, undo: true }

# Enums
- { says: "`Orientation` gains the value `square`", breaks: nobody, at: /components/schemas/Orientation, patch: { enum: [square, portrait, landscape] }, program: "let _ = |o: Orientation| match o { Orientation::Portrait => 1, _ => 2 };" }
- { says: "`ImageFormat` loses the value `bmp`", breaks: both, undo: true, at: /components/schemas/ImageFormat, patch: { enum: [jpeg, webp, png, bmp] }, program: "let _ = ImageFormat::Bmp;" }
- { says: "`Role` loses the value `admin`", breaks: source, at: /components/schemas/Role, patch: { enum: [owner, developer] } }
- { says: "`ErrorCode` gains the value `NEW`", breaks: nobody, rename: ['"enum":["API_KEY_EXPIRED"', '"enum":["NEW","API_KEY_EXPIRED"'] }
- { says: "`ErrorCode` loses the value `OLD`", breaks: source, undo: true, rename: ['"enum":["API_KEY_EXPIRED"', '"enum":["OLD","API_KEY_EXPIRED"'] }

# Renames
- { says: "renamed from `DocumentProof` to `Proof`", breaks: source, rename: [DocumentProof, Proof], program: "let _: Option<DocumentProof> = None;" }
- { says: "`Publication.logId` is removed", breaks: both, rename: [logId, entryId] }

# No rule
- { says: "list of servers", breaks: no rule, at: '', patch: { servers: [{ url: 'https://api.example' }, { url: 'https://api.poli.page' }] } }
- { says: "`default` changes from `400` to `800`", breaks: no rule, at: /components/schemas/ThumbnailOptions/properties/width, patch: { default: 800 } }
- { says: "`securitySchemes` changes", breaks: no rule, at: /components/securitySchemes/apiKey, patch: { scheme: basic } }
- { says: "`x-billing` is set", breaks: no rule, at: /paths/~1v1~1me/get, patch: { x-billing: true } }
- { says: "`ErrorBody.detail` is removed", breaks: 'source, and no rule', at: /components/schemas/ErrorBody/properties, patch: { detail: null } }
- { says: "`neverRetried` is set", breaks: no rule, at: /components/schemas/ErrorCode/x-values/STORAGE_ERROR, patch: { neverRetried: true } }
- { says: "loses header `X-Document-Page-Count`", breaks: 'source, and no rule', at: "/paths/~1v1~1documents~1{id}~1preview/get/responses/200/headers", patch: { X-Document-Page-Count: null } }
- { says: "Handwritten type `Data`", breaks: no rule, at: /components/schemas/Data, patch: { maxProperties: 9 } }
