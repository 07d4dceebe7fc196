# What is easy to accept and ignore. `details.rs` calls each of these, and so does the judge.
openapi: 3.1.0
paths:
  /profiles/{id}:
    parameters: [{ name: id, in: path, required: true, schema: &text { type: string } }]
    patch:
      operationId: updateProfile
      security: &named [{ named: [] }]
      requestBody:
        required: true
        content: { application/merge-patch+json: { schema: &profile { $ref: '#/components/schemas/Profile' } } }
      responses:
        '200':
          description: The profile.
          headers:
            X-Left: { schema: &integer { type: integer } }
            X-Since: { schema: { type: string, format: date-time } }
            X-Shards: { schema: { type: array, items: *integer } }
            X-Label: { schema: *text }
          content: { application/json: { schema: *profile } }
        '409':
          description: It has changed.
          headers: { X-Left: { schema: *integer } }
          content:
            application/problem+json:
              schema: { type: object, required: [version], properties: { version: *integer } }
  /shapes:
    put:
      operationId: putShape
      security: [{ basic: [] }]
      requestBody:
        required: true
        content: &shape { application/json: { schema: { $ref: '#/components/schemas/Shape' } } }
      responses: { '200': { description: The shape., content: *shape } }
  /messages:
    put:
      operationId: putMessage
      security: []
      requestBody:
        required: true
        content: &message { application/json; version=2: { schema: { $ref: '#/components/schemas/Message' } } }
      responses: { '200': { description: The message., content: *message } }
  /search?kind=file:
    get:
      operationId: searchFiles
      parameters:
        - { name: folder, in: query, allowReserved: true, schema: *text }
        - { name: filter, in: query, content: &span { application/json: { schema: { $ref: '#/components/schemas/Span' } } } }
        - { name: word, in: query, content: { text/plain: { schema: *text } } }
        - { name: X-Span, in: header, content: *span }
      responses: &nothing { '204': { description: Done. } }
  /search?kind=user:
    get: { operationId: searchUsers, responses: *nothing }
  /spans/{span}:
    delete:
      operationId: deleteSpan
      parameters: [{ name: span, in: path, required: true, content: *span }]
      responses: *nothing
  /scans:
    post:
      operationId: addScan
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              type: object
              required: [page]
              properties:
                page: { type: string, format: binary }
                title: *text
                table: *text
            encoding:
              page: { contentType: 'image/png, image/jpeg' }
              title: { contentType: application/json }
              table: { contentType: text/csv }
      responses: *nothing
    patch:
      operationId: tagScan
      requestBody:
        content:
          multipart/form-data:
            schema: { type: object, properties: { tags: &texts { type: array, items: *text } } }
            encoding: { tags: { explode: false } }
      responses: *nothing
    put:
      operationId: putScan
      requestBody: { required: true, content: { image/*: {} } }
      responses: *nothing
  /stops:
    post:
      operationId: stop
      x-effect: deduplicates
      requestBody:
        content: { application/json: { schema: { type: object, properties: { reason: *text } } } }
      responses: *nothing
  /numbered:
    get:
      operationId: listNumbered
      x-pagination: { by: page, parameter: page }
      parameters: [{ name: page, in: query, schema: { type: integer, default: 1 } }]
      responses: { '200': { description: A page., content: { application/json: { schema: *texts } } } }
  /offsets:
    get:
      operationId: listByOffset
      x-pagination: { by: offset, parameter: skip, items: names, total: count }
      parameters: [{ name: skip, in: query, schema: *integer }]
      responses:
        '200':
          description: A page.
          content: { application/json: { schema: { type: object, properties: { names: *texts, count: *integer } } } }
webhooks:
  profileChanged:
    post:
      requestBody:
        content: { application/json: { schema: { type: object, required: [profile], properties: { profile: *profile } } } }
  drawn:
    post:
      requestBody:
        content: { application/json: { schema: { oneOf: [{ $ref: '#/components/schemas/Circle' }, { $ref: '#/components/schemas/Dot' }] } } }
components:
  securitySchemes:
    named: { type: apiKey, in: header, name: X-Api-Key }
    basic: { type: http, scheme: Basic }
  schemas:
    Span: { type: object, required: [from], properties: { from: *integer } }
    Profile:
      type: object
      additionalProperties: true
      properties:
        nickname: { type: [string, 'null'] }
        age: *integer
        tags: *texts
        scores: { type: object, additionalProperties: *integer }
        extra: {}
        limit: { anyOf: [*integer, {}] }
        stop: { oneOf: [{ type: [string, 'null'] }, *texts] }
    Shape:
      type: object
      required: [shape]
      properties: { shape: *text }
      discriminator: { propertyName: shape }
    Circle: { allOf: [&parent { $ref: '#/components/schemas/Shape' }, { required: [radius], properties: { radius: *integer } }] }
    Ring: { allOf: [{ $ref: '#/components/schemas/Circle' }, { properties: { hole: *integer } }] }
    Dot: { allOf: [*parent] }
    Message:
      anyOf: [{ $ref: '#/components/schemas/Said' }, { $ref: '#/components/schemas/Shown' }, { $ref: '#/components/schemas/Ping' }]
      discriminator: { propertyName: type }
    Said: { type: object, required: [type, text], properties: { type: { const: message }, text: *text } }
    Shown: { type: object, required: [type, image], properties: { type: { const: message }, image: *text } }
    Ping: { type: object, required: [type], properties: { type: { const: ping } } }
