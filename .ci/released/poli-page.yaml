openapi: 3.0.3
info:
  title: Poli Page API
  version: '0.19'
  description: |
    Renders PDFs from published templates and JSON data, and stores them.

    The vendor publishes no OpenAPI document. This one is independent: it is written from the
    vendor's public contract, SDKs and release notes, and was never tried against the live service.
    "Inferred" marks what those sources do not state.

    Clients send an `Idempotency-Key` header with every POST, but the API does not deduplicate on
    it: a repeated render is stored and billed again.

    Times are in UTC, with milliseconds. Limits are given as last published; the server enforces them.
  license:
    name: MIT OR Apache-2.0
servers:
  - url: https://api.poli.page
security:
  - apiKey: []
x-conventions:
  errorCode: [/code, /error]
  errorMessage: [/detail, /title, /message]
  errorIssues: [/issues]
  errorRequestId: [/requestId]
  codeIfNotJson: INTERNAL_ERROR
  requestIdHeader: X-Request-Id
  keyFormats: ['pp_{environment}_']
  keyHexDigits: 32
  unbilledEnvironment: sandbox
tags:
  - { name: documents, description: Rendering PDFs and working with stored ones. }
  - { name: account, description: The caller and their projects. }

paths:
  /v1/render:
    post:
      operationId: render
      tags: [documents]
      summary: Renders a template and stores the PDF.
      description: |
        Every render is billed, outside the sandbox. The response describes the document and links to it.

        As of API 0.10, a body may be 2 MB, a document 200 pages, and a key may send 120 requests
        per 60 s. While the project is being published, a render waits up to 10 s and is then
        refused with `PUBLISH_IN_PROGRESS`.
      requestBody:
        required: true
        x-rust-argument: true
        content:
          application/json:
            schema: { $ref: '#/components/schemas/RenderRequest' }
      responses:
        '200':
          description: The stored document, with its diagnostics.
          headers:
            X-Request-Id: { $ref: '#/components/headers/RequestId' }
          content:
            application/json:
              schema: { $ref: '#/components/schemas/Document' }
          links:
            replay:
              description: A stored document is fetched again by its id, with a fresh link.
              operationId: get_document
              parameters: { id: '$response.body#/documentId' }
              x-sha256: '$response.body#/sha256'
              # Ledgers hold a hash of the body alone for this operation.
              x-input: body
        '400': { $ref: '#/components/responses/BadRequest' }
        '401': { $ref: '#/components/responses/Unauthorized' }
        '403': { $ref: '#/components/responses/Forbidden' }
        '404': { $ref: '#/components/responses/NotFound' }
        '413': { $ref: '#/components/responses/TooLarge' }
        '429': { $ref: '#/components/responses/TooManyRequests' }
        '500': { $ref: '#/components/responses/ServerError' }
        '502': { $ref: '#/components/responses/BadGateway' }
        '503': { $ref: '#/components/responses/Unavailable' }
        default: { $ref: '#/components/responses/OtherError' }

  /v1/documents/{id}:
    parameters:
      - $ref: '#/components/parameters/DocumentId'
    get:
      operationId: get_document
      tags: [documents]
      summary: Describes a stored document, with a fresh link to its PDF.
      description: Nothing is rendered. A document that was deleted or has expired gives `DOCUMENT_GONE`.
      responses:
        '200':
          description: The document, without diagnostics.
          headers:
            X-Request-Id: { $ref: '#/components/headers/RequestId' }
          content:
            application/json:
              schema: { $ref: '#/components/schemas/Document' }
        '401': { $ref: '#/components/responses/Unauthorized' }
        '403': { $ref: '#/components/responses/Forbidden' }
        '404': { $ref: '#/components/responses/NotFound' }
        '410': { $ref: '#/components/responses/Gone' }
        '502': { $ref: '#/components/responses/BadGateway' }
        default: { $ref: '#/components/responses/OtherError' }
    delete:
      operationId: delete_document
      tags: [documents]
      summary: Deletes a stored document.
      description: Deleting it a second time succeeds too.
      responses:
        '204':
          description: The document is gone.
          headers:
            X-Request-Id: { $ref: '#/components/headers/RequestId' }
        '401': { $ref: '#/components/responses/Unauthorized' }
        '403': { $ref: '#/components/responses/Forbidden' }
        '404': { $ref: '#/components/responses/NotFound' }
        default: { $ref: '#/components/responses/OtherError' }

  /v1/documents/{id}/preview:
    parameters:
      - $ref: '#/components/parameters/DocumentId'
    get:
      operationId: preview_document
      tags: [documents]
      summary: Fetches a stored document as HTML.
      description: The number of pages comes in a header.
      responses:
        '200':
          description: The pages, as one HTML document.
          headers:
            X-Request-Id: { $ref: '#/components/headers/RequestId' }
            X-Document-Page-Count:
              description: How many pages the document has.
              schema: { type: integer, minimum: 0 }
            Content-Security-Policy:
              description: The policy to show the HTML under.
              schema: { type: string }
          content:
            text/html:
              schema: { type: string }
              example: <!doctype html><h1>Invoice 2026-001</h1>
        '401': { $ref: '#/components/responses/Unauthorized' }
        '403': { $ref: '#/components/responses/Forbidden' }
        '404': { $ref: '#/components/responses/NotFound' }
        '410': { $ref: '#/components/responses/Gone' }
        default: { $ref: '#/components/responses/OtherError' }

  /v1/documents/{id}/thumbnails:
    parameters:
      - $ref: '#/components/parameters/DocumentId'
    post:
      operationId: create_thumbnails
      tags: [documents]
      summary: Makes images of a stored document's pages.
      description: Billed as a render, outside the sandbox. Only paid plans have them.
      requestBody:
        required: true
        x-rust-argument: true
        content:
          application/json:
            schema: { $ref: '#/components/schemas/ThumbnailsRequest' }
      responses:
        '200':
          description: The images.
          headers:
            X-Request-Id: { $ref: '#/components/headers/RequestId' }
          content:
            application/json:
              schema: { $ref: '#/components/schemas/Thumbnails' }
        '400': { $ref: '#/components/responses/BadRequest' }
        '401': { $ref: '#/components/responses/Unauthorized' }
        '403': { $ref: '#/components/responses/Forbidden' }
        '404': { $ref: '#/components/responses/NotFound' }
        '410': { $ref: '#/components/responses/Gone' }
        '429': { $ref: '#/components/responses/TooManyRequests' }
        '500': { $ref: '#/components/responses/ServerError' }
        default: { $ref: '#/components/responses/OtherError' }

  /v1/documents/{id}/proof:
    parameters:
      - $ref: '#/components/parameters/DocumentId'
    get:
      operationId: get_document_proof
      tags: [documents]
      summary: Fetches the vendor's signed statement about a stored document.
      description: This SDK does not verify the signature. The response's shape is inferred.
      responses:
        '200':
          description: The statement and its signature.
          headers:
            X-Request-Id: { $ref: '#/components/headers/RequestId' }
          content:
            application/json:
              schema: { $ref: '#/components/schemas/DocumentProof' }
        '401': { $ref: '#/components/responses/Unauthorized' }
        '403': { $ref: '#/components/responses/Forbidden' }
        '404': { $ref: '#/components/responses/NotFound' }
        '410': { $ref: '#/components/responses/Gone' }
        '503': { $ref: '#/components/responses/Unavailable' }
        default: { $ref: '#/components/responses/OtherError' }

  /v1/integrity/verify:
    post:
      operationId: verify_integrity
      x-effect: none
      tags: [documents]
      summary: Finds the stored documents that have a given SHA-256.
      description: A match shows that a PDF is, byte for byte, one that the API rendered.
      requestBody:
        required: true
        x-rust-argument: true
        content:
          application/json:
            schema: { $ref: '#/components/schemas/IntegrityRequest' }
      responses:
        '200':
          description: The documents with that hash.
          headers:
            X-Request-Id: { $ref: '#/components/headers/RequestId' }
          content:
            application/json:
              schema: { $ref: '#/components/schemas/IntegrityMatches' }
        '400': { $ref: '#/components/responses/BadRequest' }
        '401': { $ref: '#/components/responses/Unauthorized' }
        default: { $ref: '#/components/responses/OtherError' }

  /v1/me:
    get:
      operationId: get_me
      tags: [account]
      summary: Returns the owner of this API key.
      description: A way to check a key, and its environment, without rendering.
      responses:
        '200':
          description: The caller.
          headers:
            X-Request-Id: { $ref: '#/components/headers/RequestId' }
          content:
            application/json:
              schema: { $ref: '#/components/schemas/Me' }
        '400': { $ref: '#/components/responses/BadRequest' }
        '401': { $ref: '#/components/responses/Unauthorized' }
        '403': { $ref: '#/components/responses/Forbidden' }
        '426': { $ref: '#/components/responses/UpgradeRequired' }
        default: { $ref: '#/components/responses/OtherError' }

  /v1/projects/{project}/publish:
    post:
      operationId: publish_project
      tags: [account]
      summary: Replaces an environment's entire copy of a project.
      description: |
        Only a service key may publish. A body may be 5 MiB, with 1,000 files and 4 MiB of assets.
      parameters:
        - name: project
          in: path
          required: true
          description: The project's slug.
          schema: { type: string }
          example: billing
      requestBody:
        required: true
        x-rust-argument: true
        content:
          application/json:
            schema: { $ref: '#/components/schemas/PublishRequest' }
      responses:
        '200':
          description: The receipt.
          headers:
            X-Request-Id: { $ref: '#/components/headers/RequestId' }
          content:
            application/json:
              schema: { $ref: '#/components/schemas/Publication' }
        '400': { $ref: '#/components/responses/BadRequest' }
        '401': { $ref: '#/components/responses/Unauthorized' }
        '403': { $ref: '#/components/responses/Forbidden' }
        '404': { $ref: '#/components/responses/NotFound' }
        '409': { $ref: '#/components/responses/Conflict' }
        '413': { $ref: '#/components/responses/TooLarge' }
        default: { $ref: '#/components/responses/OtherError' }

components:
  securitySchemes:
    apiKey:
      description: An API key, `pp_<environment>_<32 hex digits>`. It fixes the organization and the environment.
      type: http
      scheme: bearer

  parameters:
    DocumentId:
      name: id
      in: path
      required: true
      description: The document's id.
      schema: { type: string }
      example: doc_5k2m

  headers:
    RequestId:
      description: Names this request to the vendor's support.
      schema: { type: string }
    RetryAfter:
      description: When to try again, in seconds or as an HTTP-date. On a quota error, the monthly reset.
      schema: { type: string }

  responses:
    BadRequest:
      description: The request is not valid. `issues` may name the fields at fault.
      headers:
        X-Request-Id: { $ref: '#/components/headers/RequestId' }
      content:
        application/json:
          schema: { $ref: '#/components/schemas/ErrorBody' }
          example: { error: VALIDATION_ERROR, requestId: req_7c1e }
    Unauthorized:
      description: The API key is missing, unknown or expired.
      headers:
        X-Request-Id: { $ref: '#/components/headers/RequestId' }
      content:
        application/json:
          schema: { $ref: '#/components/schemas/ErrorBody' }
          example: { error: INVALID_API_KEY, requestId: req_7c1e }
    Forbidden:
      description: The key, its plan or its organization does not allow this.
      headers:
        X-Request-Id: { $ref: '#/components/headers/RequestId' }
      content:
        application/json:
          schema: { $ref: '#/components/schemas/ErrorBody' }
          example: { error: FORBIDDEN, requestId: req_7c1e }
    NotFound:
      description: Something that the request names does not exist.
      headers:
        X-Request-Id: { $ref: '#/components/headers/RequestId' }
      content:
        application/json:
          schema: { $ref: '#/components/schemas/ErrorBody' }
          example: { error: NOT_FOUND, requestId: req_7c1e }
    Conflict:
      description: The environment cannot take a publish now.
      headers:
        X-Request-Id: { $ref: '#/components/headers/RequestId' }
      content:
        application/json:
          schema: { $ref: '#/components/schemas/ErrorBody' }
          example: { error: PUBLISH_IN_PROGRESS, requestId: req_7c1e }
    Gone:
      description: The document was deleted, or has expired.
      headers:
        X-Request-Id: { $ref: '#/components/headers/RequestId' }
      content:
        application/json:
          schema: { $ref: '#/components/schemas/ErrorBody' }
          example: { error: DOCUMENT_GONE, requestId: req_7c1e }
    TooLarge:
      description: The request, or what it would produce, is over a limit.
      headers:
        X-Request-Id: { $ref: '#/components/headers/RequestId' }
      content:
        application/json:
          schema: { $ref: '#/components/schemas/ErrorBody' }
          example: { error: RENDER_BODY_TOO_LARGE, requestId: req_7c1e }
    UpgradeRequired:
      description: The API no longer serves this client version.
      headers:
        X-Request-Id: { $ref: '#/components/headers/RequestId' }
      content:
        application/json:
          schema: { $ref: '#/components/schemas/ErrorBody' }
          example: { error: CLIENT_VERSION_UNSUPPORTED, requestId: req_7c1e }
    TooManyRequests:
      description: The rate limit, which passes, or a monthly quota, which lasts until it is reset.
      headers:
        X-Request-Id: { $ref: '#/components/headers/RequestId' }
        Retry-After: { $ref: '#/components/headers/RetryAfter' }
      content:
        application/json:
          schema: { $ref: '#/components/schemas/ErrorBody' }
          example: { error: RATE_LIMIT_EXCEEDED, requestId: req_7c1e }
    ServerError:
      description: The API failed. It may have done the work first.
      headers:
        X-Request-Id: { $ref: '#/components/headers/RequestId' }
      content:
        application/json:
          schema: { $ref: '#/components/schemas/ErrorBody' }
          example: { error: INTERNAL_ERROR, requestId: req_7c1e }
    BadGateway:
      description: The customer's own storage bucket refuses access.
      headers:
        X-Request-Id: { $ref: '#/components/headers/RequestId' }
      content:
        application/json:
          schema: { $ref: '#/components/schemas/ErrorBody' }
          example: { error: STORAGE_ACCESS_DENIED, requestId: req_7c1e }
    Unavailable:
      description: The API cannot do this for the moment.
      headers:
        X-Request-Id: { $ref: '#/components/headers/RequestId' }
        Retry-After: { $ref: '#/components/headers/RetryAfter' }
      content:
        application/json:
          schema: { $ref: '#/components/schemas/ErrorBody' }
          example: { error: ORGANIZATION_MIGRATING, requestId: req_7c1e }
    OtherError:
      description: Any other failure. A proxy on the way may respond with a body that is not JSON.
      headers:
        X-Request-Id: { $ref: '#/components/headers/RequestId' }
      content:
        application/json:
          schema: { $ref: '#/components/schemas/ErrorBody' }
          example: { error: INTERNAL_ERROR, requestId: req_7c1e }

  schemas:
    RenderRequest:
      description: What to render, and on what paper.
      type: object
      additionalProperties: false
      required: [project, template, data]
      properties:
        project:
          description: The project's slug. Every new account has `getting-started`, in the sandbox only.
          type: string
        template:
          description: The template's slug. `getting-started` has `welcome`.
          type: string
        data:
          description: The values that fill the template.
          allOf: [{ $ref: '#/components/schemas/Data' }]
        format:
          description: The paper size.
          allOf: [{ $ref: '#/components/schemas/PageFormat' }]
        orientation:
          description: Which way up the paper is.
          allOf: [{ $ref: '#/components/schemas/Orientation' }]
        locale:
          description: A BCP 47 language tag, such as `fr-FR`.
          type: string
        metadata:
          description: Your own labels, stored with the document and returned with it.
          x-empty-is-absent: true
          type: object
          additionalProperties: { $ref: '#/components/schemas/MetadataValue' }
        environment:
          description: The environment that you expect. The render is refused if the key belongs to another.
          type: string
      example:
        project: billing
        template: invoice
        data: { number: 2026-001, total: 1280 }
        format: A4
        metadata: { customer: 4711 }

    Data:
      description: A JSON object, in whatever shape the template reads.
      type: object
      additionalProperties: true

    MetadataValue:
      description: One flat label.
      oneOf: [{ type: string }, { type: number }, { type: boolean }]

    PageFormat:
      description: A paper size.
      type: string
      enum: [A3, A4, A5, A6, B4, B5, Letter, Legal, Tabloid, Executive, Statement, Folio]

    Orientation:
      description: Which way up the paper is.
      type: string
      enum: [portrait, landscape]
      x-values:
        portrait: { description: Taller than wide. }
        landscape: { description: Wider than tall. }

    Document:
      description: A stored PDF, with a short-lived link to it.
      type: object
      required:
        [documentId, organizationId, projectId, projectSlug, templateId, templateSlug, environment, apiKeyId,
         createdAt, pageCount, sizeBytes, format, orientation, locale, metadata, presignedPdfUrl, expiresAt]
      properties:
        documentId:
          description: Keep this. The API cannot list or search documents, so the id is the only way back to one.
          type: string
        organizationId:
          description: The organization that owns the document.
          type: string
        projectId:
          description: The id of the project that it came from.
          type: string
          nullable: true
        projectSlug:
          description: The slug of the project that it came from.
          type: string
          nullable: true
        templateId:
          description: The id of the template that it came from.
          type: string
          nullable: true
        templateSlug:
          description: The slug of the template that it came from.
          type: string
          nullable: true
        environment:
          description: Where it was rendered. In `sandbox`, documents are watermarked, free, and kept for 30 days.
          type: string
        apiKeyId:
          description: The id of the key that rendered it. Not the key itself.
          type: string
          nullable: true
        createdAt:
          description: When it was rendered.
          type: string
          format: date-time
        pageCount:
          description: How many pages it has.
          type: integer
          format: int32
          minimum: 0
        sizeBytes:
          description: Its size in bytes.
          type: integer
          format: int64
          minimum: 0
        format:
          description: Its paper size.
          allOf: [{ $ref: '#/components/schemas/PageFormat' }]
        orientation:
          description: Which way up its paper is.
          oneOf: [{ $ref: '#/components/schemas/Orientation' }, { $ref: '#/components/schemas/Nothing' }]
        locale:
          description: The language tag that it was rendered with.
          type: string
          nullable: true
        metadata:
          description: The labels that were sent with the render.
          type: object
          additionalProperties: true
        presignedPdfUrl:
          description: Where to GET the PDF, with no `Authorization`, until `expiresAt`.
          allOf: [{ $ref: '#/components/schemas/PresignedUrl' }]
        expiresAt:
          description: When the link stops working, 15 minutes after it was made. The document stays.
          type: string
          format: date-time
        sha256:
          description: The SHA-256 of the PDF, in hex (inferred). Sent from API 0.19 on.
          x-empty-is-absent: true
          type: string
          nullable: true
        diagnostics:
          description: What went wrong on the page without failing the render. Only the response to a render has these.
          x-empty-is-absent: true
          type: array
          items: { $ref: '#/components/schemas/Diagnostic' }
      example:
        documentId: doc_5k2m
        organizationId: org_81
        projectId: prj_3
        projectSlug: billing
        templateId: tpl_9
        templateSlug: invoice
        environment: sandbox
        apiKeyId: key_2
        createdAt: '2026-11-30T23:10:04.120Z'
        pageCount: 2
        sizeBytes: 40960
        format: A4
        orientation: null
        locale: null
        metadata: { customer: 4711 }
        presignedPdfUrl: https://storage.example/doc_5k2m.pdf?signature=0000
        expiresAt: '2026-11-30T23:25:04.120Z'
        sha256: 9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08
        diagnostics: [{ kind: missing-asset, message: No file at this path, path: logo.svg }]

    PresignedUrl:
      description: A link whose query grants access to whoever holds it. Keep it out of logs.
      type: string
      format: uri

    Diagnostic:
      description: A flaw in a document that was rendered all the same.
      type: object
      required: [kind, message]
      properties:
        kind:
          description: What sort of flaw it is.
          allOf: [{ $ref: '#/components/schemas/DiagnosticKind' }]
        message:
          description: The flaw, in words.
          type: string
        elementId:
          description: The id of the element at fault.
          type: string
        path:
          description: The path of the file at fault.
          type: string

    DiagnosticKind:
      description: A sort of flaw in a rendered document.
      type: string
      enum: [clipped, missing-asset, dropped-font]
      x-values:
        clipped: { description: Content did not fit and was cut. }
        missing-asset: { description: A file that the template uses was not found. }
        dropped-font: { description: A font was left out. }

    ThumbnailsRequest:
      description: Which thumbnails to make. Empty asks for the defaults.
      type: object
      properties:
        thumbnails:
          description: Their size, format and pages.
          allOf: [{ $ref: '#/components/schemas/ThumbnailOptions' }]
      example:
        thumbnails: { width: 200, format: png, pages: [1] }

    ThumbnailOptions:
      description: The size, format and pages of thumbnails.
      type: object
      properties:
        width:
          description: In pixels, from 50 to 2000. The default is 400.
          type: integer
          format: int32
          minimum: 50
          maximum: 2000
          default: 400
        format:
          description: The image format. The default is JPEG.
          allOf: [{ $ref: '#/components/schemas/ImageFormat' }]
        quality:
          description: From 1 to 100, for JPEG only.
          type: integer
          format: int32
          minimum: 1
          maximum: 100
        pages:
          description: The pages to show, counted from 1.
          x-empty-is-absent: true
          type: array
          items: { type: integer, format: int32, minimum: 1 }

    ImageFormat:
      description: A thumbnail's file format.
      type: string
      enum: [jpeg, webp, png]

    Thumbnails:
      description: Images of a document's pages.
      type: object
      required: [thumbnails]
      properties:
        thumbnails:
          description: One image for each page asked for.
          type: array
          items: { $ref: '#/components/schemas/Thumbnail' }
      example:
        thumbnails: [{ page: 1, width: 200, height: 283, contentType: image/png, data: iVBORw0KGgo= }]

    Thumbnail:
      description: An image of one page.
      type: object
      required: [page, width, height, contentType, data]
      properties:
        page:
          description: The page, counted from 1.
          type: integer
          format: int32
          minimum: 0
        width:
          description: In pixels.
          type: integer
          format: int32
          minimum: 0
        height:
          description: In pixels.
          type: integer
          format: int32
          minimum: 0
        contentType:
          description: The media type of `data`, such as `image/png`.
          type: string
        data:
          description: The image file.
          type: string
          format: byte

    DocumentProof:
      description: The vendor's signed statement about a document.
      type: object
      required: [proof, jws]
      properties:
        proof:
          description: The statement, as a free-form object (inferred).
          type: object
          additionalProperties: true
        jws:
          description: The statement as a compact JWS (inferred).
          type: string
      example:
        proof: {}
        jws: eyJhbGciOiJFUzI1NiJ9.e30.c2ln

    IntegrityRequest:
      description: A PDF to look for, by its hash.
      type: object
      required: [sha256]
      properties:
        sha256:
          description: The SHA-256 of the PDF, in hex. The field's name is inferred.
          type: string
      example:
        sha256: 9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08

    IntegrityMatches:
      description: The stored documents that have a given hash.
      type: object
      required: [matches]
      properties:
        matches:
          description: Empty if there is none. Each is a free-form object (inferred).
          type: array
          items: { type: object, additionalProperties: true }
      example:
        matches: []

    Me:
      description: Who is calling.
      type: object
      required: [auth, user, key, org]
      properties:
        auth:
          description: How the caller signed in.
          allOf: [{ $ref: '#/components/schemas/Auth' }]
        user:
          description: The person calling, if it is one.
          oneOf: [{ $ref: '#/components/schemas/User' }, { $ref: '#/components/schemas/Nothing' }]
        key:
          description: The API key in use, if any.
          oneOf: [{ $ref: '#/components/schemas/ApiKeyInfo' }, { $ref: '#/components/schemas/Nothing' }]
        org:
          description: The organization acted for, if any.
          oneOf: [{ $ref: '#/components/schemas/Organization' }, { $ref: '#/components/schemas/Nothing' }]
      example:
        auth: { mode: api-key, keyType: standard, environment: sandbox, role: null }
        user: null
        key: null
        org: { id: org_81, slug: acme, name: Acme, tier: free, lifecycleStatus: active }

    Auth:
      description: How a caller signed in, and what that allows.
      type: object
      required: [mode, keyType, environment, role]
      properties:
        mode:
          description: By key or by session.
          allOf: [{ $ref: '#/components/schemas/AuthMode' }]
        keyType:
          description: The kind of key, if it is one.
          oneOf: [{ $ref: '#/components/schemas/KeyType' }, { $ref: '#/components/schemas/Nothing' }]
        environment:
          description: The environment that the key is tied to.
          type: string
          nullable: true
        role:
          description: The caller's role in the organization.
          oneOf: [{ $ref: '#/components/schemas/Role' }, { $ref: '#/components/schemas/Nothing' }]

    AuthMode:
      description: A way to sign in.
      type: string
      enum: [session, api-key]

    KeyType:
      description: A kind of API key.
      type: string
      enum: [standard, service]
      x-values:
        standard: { description: Cannot publish. }
        service: { description: Can publish. }

    Role:
      description: A role in an organization.
      type: string
      enum: [owner, admin, developer]

    User:
      description: A person with an account.
      type: object
      required: [id, email, name, username]
      properties:
        id:
          description: The account's id.
          type: string
        email:
          description: Their email address.
          type: string
        name:
          description: Their full name.
          type: string
        username:
          description: Their handle, if they have one.
          type: string
          nullable: true

    ApiKeyInfo:
      description: What the API knows of a key, without the key itself.
      type: object
      required: [id, name, prefix, preview, createdAt, lastUsedAt]
      properties:
        id:
          description: The key's id, as documents give it.
          type: string
        name:
          description: The label given to the key.
          type: string
        prefix:
          description: How the key starts.
          type: string
        preview:
          description: A shortened form, to tell keys apart.
          type: string
        createdAt:
          description: When the key was made.
          type: string
          format: date-time
        lastUsedAt:
          description: When the key was last used, if ever.
          type: string
          format: date-time
          nullable: true

    Organization:
      description: A customer of the API.
      type: object
      required: [id, slug, name, tier, lifecycleStatus]
      properties:
        id:
          description: The organization's id, as documents give it.
          type: string
        slug:
          description: Its short name.
          type: string
        name:
          description: Its full name.
          type: string
        tier:
          description: Its plan.
          type: string
        lifecycleStatus:
          description: The standing of its account.
          type: string

    PublishRequest:
      description: A complete project, which replaces an environment's copy of it.
      type: object
      required: [environment, files]
      properties:
        environment:
          description: The environment to publish to.
          type: string
        files:
          description: Every file of the project. One left out is gone from the environment.
          type: array
          items: { $ref: '#/components/schemas/ProjectFile' }
        message:
          description: A note for the log, of at most 500 characters.
          type: string
      example:
        environment: sandbox
        files:
          - { path: poli-page.json, encoding: utf8, content: '{"project":{"name":"Billing"}}' }
          - { path: templates/invoice/invoice.html, encoding: utf8, content: <h1>Invoice</h1> }
        message: Add the invoice

    ProjectFile:
      description: One file of a project.
      type: object
      required: [path, encoding, content]
      properties:
        path:
          description: Its path within the project.
          type: string
        encoding:
          description: How `content` is written.
          allOf: [{ $ref: '#/components/schemas/FileEncoding' }]
        content:
          description: The file, in that encoding.
          type: string

    FileEncoding:
      description: How a file's content is written in JSON.
      type: string
      enum: [utf8, base64]
      x-values:
        utf8: { description: Text as it is. }
        base64: { description: Any bytes in base64. }

    Publication:
      description: The receipt for a publish.
      type: object
      required: [environment, project, publishedAt, bundleHash, logId, fileCount, totalBytes]
      properties:
        environment:
          description: Where the project was published.
          type: string
        project:
          description: The project's slug.
          type: string
        publishedAt:
          description: When it was published.
          type: string
          format: date-time
        bundleHash:
          description: The hash of the published files, as `sha256:` and 64 hex digits.
          type: string
          pattern: '^sha256:[0-9a-f]{64}$'
        logId:
          description: The id of the entry in the publish log.
          type: string
        fileCount:
          description: How many files were published.
          type: integer
          format: int32
          minimum: 0
        totalBytes:
          description: Their total size.
          type: integer
          format: int64
          minimum: 0
      example:
        environment: sandbox
        project: billing
        publishedAt: '2026-11-30T09:00:00.000Z'
        bundleHash: sha256:b41c5e0d7a92f3c6184be07d5a3f9c2e61d8b04a7f35c9e2d6018b4a7c3f5e90
        logId: log_6
        fileCount: 2
        totalBytes: 46

    ErrorBody:
      description: Why a request failed. It may have more fields, such as `requiredRole`.
      type: object
      additionalProperties: true
      required: [error, requestId]
      properties:
        error:
          description: The code. The set is open, so expect others than those listed.
          anyOf: [{ $ref: '#/components/schemas/ErrorCode' }, { type: string }]
        requestId:
          description: The same as the `X-Request-Id` header.
          type: string
        detail:
          description: The cause, in words.
          type: string
        issues:
          description: Messages, by the name of the field at fault.
          type: object
          additionalProperties: { type: array, items: { type: string } }

    Nothing:
      description: Only `null`. In OpenAPI 3.0.3, `oneOf` with this is how a `$ref` is made nullable.
      type: object
      nullable: true
      enum: [null]

    ErrorCode:
      description: |
        Why the API refused or failed a request.

        The set is open. A code's description gives its usual cause, and it may have others.
      type: string
      enum:
        - API_KEY_EXPIRED
        - BUNDLE_TOO_LARGE
        - CLIENT_VERSION_UNSUPPORTED
        - DOCUMENT_GONE
        - DOCUMENT_NOT_FOUND
        - DOCUMENT_TOO_LARGE
        - DRAFT_REQUIRES_SESSION
        - EMPTY_DOCUMENT
        - ENVIRONMENT_MISMATCH
        - ENVIRONMENT_NOT_FOUND
        - ENVIRONMENT_PROTECTED
        - ENVIRONMENT_READ_ONLY
        - FORBIDDEN
        - INTERNAL_ERROR
        - INVALID_API_KEY
        - MISSING_API_KEY
        - MISSING_DATA
        - MISSING_ORG_CONTEXT
        - MISSING_TEMPLATE_SLUG
        - NOT_A_MEMBER
        - NOT_FOUND
        - ORGANIZATION_CANCELLED
        - ORGANIZATION_MIGRATING
        - ORGANIZATION_PAYMENT_GRACE
        - ORGANIZATION_PURGED
        - OVERAGE_CAP_EXCEEDED
        - PROJECT_NOT_FOUND
        - PROJECT_NOT_IN_ENVIRONMENT
        - PROJECT_OUT_OF_SCOPE
        - PROJECT_REQUIRED_FOR_DOCUMENT
        - PROJECT_ROLE_REQUIRED
        - PROOF_NOT_AVAILABLE
        - PROOF_SIGNING_UNAVAILABLE
        - PUBLISH_IN_PROGRESS
        - QUOTA_EXCEEDED
        - RATE_LIMIT_EXCEEDED
        - RENDER_BODY_TOO_LARGE
        - RENDER_TIMEOUT
        - RENDERING_ENGINE_ERROR
        - STORAGE_ACCESS_DENIED
        - STORAGE_ERROR
        - TEMPLATE_ERROR
        - TEMPLATE_HTML_MISSING
        - TEMPLATE_NOT_FOUND
        - TEMPLATE_UNSAFE
        - THUMBNAILS_NOT_AVAILABLE
        - UNSUPPORTED_FILE_TYPE
        - VALIDATION_ERROR
      x-values:
        API_KEY_EXPIRED:
          description: The API key is past its end date.
          statuses: [401]
        BUNDLE_TOO_LARGE:
          description: What is published is over a limit on its size or on its number of files.
          statuses: [413]
        CLIENT_VERSION_UNSUPPORTED:
          description: The API no longer serves this client version.
          statuses: [426]
          stopsBatch: true
        DOCUMENT_GONE:
          description: The document was deleted, or has expired.
          statuses: [410]
        DOCUMENT_NOT_FOUND:
          description: The caller has no document with this id.
          statuses: [404]
        DOCUMENT_TOO_LARGE:
          description: The document would be over a limit, such as that on its pages.
          statuses: [413]
        DRAFT_REQUIRES_SESSION:
          description: Drafts cannot be rendered with an API key.
          statuses: [403]
        EMPTY_DOCUMENT:
          description: The template produced nothing to print.
          statuses: [400]
        ENVIRONMENT_MISMATCH:
          description: The environment in the request is not the key's.
          statuses: [400]
          stopsBatch: true
        ENVIRONMENT_NOT_FOUND:
          description: No environment has this name.
          statuses: [404]
          stopsBatch: true
        ENVIRONMENT_PROTECTED:
          description: The environment is protected against this change, such as a publish or a delete.
          statuses: [403]
        ENVIRONMENT_READ_ONLY:
          description: The environment takes no publish.
          statuses: [409]
        FORBIDDEN:
          description: The caller may not do this.
          statuses: [403]
          perDocument: true
        INTERNAL_ERROR:
          description: The API failed.
          statuses: [500]
        INVALID_API_KEY:
          description: The API does not accept this key.
          statuses: [401]
        MISSING_API_KEY:
          description: The request carried no key.
          statuses: [401]
        MISSING_DATA:
          description: The render's `data` is missing or cannot be used.
          statuses: [400]
        MISSING_ORG_CONTEXT:
          description: The request is tied to no organization.
          statuses: [400]
          stopsBatch: true
        MISSING_TEMPLATE_SLUG:
          description: The render's `template` is missing or empty.
          statuses: [400]
          stopsBatch: true
        NOT_A_MEMBER:
          description: The caller is not in the organization.
          statuses: [403]
        NOT_FOUND:
          description: What the request names does not exist, such as its route.
          statuses: [404]
          stopsBatch: true
        ORGANIZATION_CANCELLED:
          description: The organization's subscription has ended.
          statuses: [403]
        ORGANIZATION_MIGRATING:
          description: The organization is being moved. Sent before any work (inferred).
          statuses: [503]
          beforeAnyWork: true
        ORGANIZATION_PAYMENT_GRACE:
          description: The organization has a payment overdue.
          statuses: [403]
        ORGANIZATION_PURGED:
          description: The organization's data was erased.
          statuses: [410]
          stopsBatch: true
        OVERAGE_CAP_EXCEEDED:
          description: Spending past the quota has reached its cap for the month.
          statuses: [429]
          neverRetried: true
          stopsBatch: true
        PROJECT_NOT_FOUND:
          description: No project has this slug.
          statuses: [404]
          stopsBatch: true
        PROJECT_NOT_IN_ENVIRONMENT:
          description: The project is not published to the key's environment.
          statuses: [404]
          stopsBatch: true
        PROJECT_OUT_OF_SCOPE:
          description: The key is limited to other projects.
          statuses: [403]
        PROJECT_REQUIRED_FOR_DOCUMENT:
          description: The render's `project` is missing or empty.
          statuses: [400]
          stopsBatch: true
        PROJECT_ROLE_REQUIRED:
          description: This takes a higher role on the project.
          statuses: [403]
        PROOF_NOT_AVAILABLE:
          description: The document has no proof.
          statuses: [404]
        PROOF_SIGNING_UNAVAILABLE:
          description: Proofs cannot be signed for the moment.
          statuses: [503]
        PUBLISH_IN_PROGRESS:
          description: The project is being published. A render gets 503, before any work; a publish gets 409.
          statuses: [503, 409]
          beforeAnyWork: true
        QUOTA_EXCEEDED:
          description: The month's quota is used up.
          statuses: [429]
          neverRetried: true
          stopsBatch: true
        RATE_LIMIT_EXCEEDED:
          description: Too many requests came in a short time.
          statuses: [429]
        RENDER_BODY_TOO_LARGE:
          description: The render request is over the size limit.
          statuses: [413]
        RENDER_TIMEOUT:
          description: Rendering took too long.
          statuses: [504]
        RENDERING_ENGINE_ERROR:
          description: The rendering engine failed.
          statuses: [500]
        STORAGE_ACCESS_DENIED:
          description: The customer's own storage bucket refuses access.
          statuses: [502]
          neverRetried: true
          stopsBatch: true
        STORAGE_ERROR:
          description: Document storage failed.
          statuses: [500]
        TEMPLATE_ERROR:
          description: The template has a fault, or failed on this data.
          statuses: [400]
        TEMPLATE_HTML_MISSING:
          description: The published template's HTML cannot be found.
          statuses: [500]
          stopsBatch: true
        TEMPLATE_NOT_FOUND:
          description: The project has no template with this slug.
          statuses: [404]
          stopsBatch: true
        TEMPLATE_UNSAFE:
          description: The template holds something that the API refuses to run.
          statuses: [400]
          stopsBatch: true
        THUMBNAILS_NOT_AVAILABLE:
          description: Thumbnails are not available to this caller, as on a free plan.
          statuses: [403]
        UNSUPPORTED_FILE_TYPE:
          description: A published file has a type or a path that the API does not take.
          statuses: [400]
        VALIDATION_ERROR:
          description: The request is not valid. `issues` may name the fields at fault.
          statuses: [400]
