# Laid over the real spec. `constructs.rs` calls each of these.
openapi: 3.1.0
paths:
  /pets:
    get:
      operationId: listPets
      x-pagination: { items: pets, next: next, parameter: cursor }
      parameters:
        - { name: cursor, in: query, schema: &text { type: string } }
        - { name: limit, in: query, schema: { type: integer, format: int32, minimum: 1, maximum: 50 } }
        - { name: timeout, in: query, schema: { type: integer } }
        - { name: tag, in: query, schema: &texts { type: array, items: *text } }
        - { name: ids, in: query, explode: false, schema: *texts }
        - { name: pipes, in: query, style: pipeDelimited, explode: false, schema: *texts }
        - { name: words, in: query, style: spaceDelimited, explode: false, schema: *texts }
        - { name: size, in: query, style: deepObject, explode: true, schema: { $ref: '#/components/schemas/Range' } }
        - { name: age, in: query, schema: { $ref: '#/components/schemas/Range' } }
        - { name: X-Kinds, in: header, schema: *texts }
        - { name: X-Mood, in: header, schema: {} }
        - { name: session, in: cookie, schema: *text }
      responses:
        '200':
          description: A page.
          content:
            application/xml: { schema: *text }
            application/json:
              schema:
                type: object
                required: [pets]
                properties:
                  pets: { type: array, items: { $ref: '#/components/schemas/Pet' } }
                  next: { type: [string, 'null'] }
              example: { pets: [{ kind: cat, name: Example, lives: 7 }], next: more }
    post:
      operationId: addPet
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded: { schema: { $ref: '#/components/schemas/Range' } }
          application/json: { schema: { $ref: '#/components/schemas/Pet' } }
      responses:
        '201': { description: Added., content: { application/json: { schema: { $ref: '#/components/schemas/Pet' } } } }
        '202': { description: Queued., content: { text/plain: {} } }
        '204': { description: It was there already. }
  /login:
    post:
      requestBody:
        content:
          application/x-www-form-urlencoded:
            schema: { type: object, required: [user], properties: { user: *text, scopes: *texts } }
      responses:
        '200': { description: A greeting., content: { text/plain: {} } }
  /photos:
    post:
      operationId: upload
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              type: object
              required: [file]
              properties: { file: { type: string, contentMediaType: image/png }, note: *text, size: { $ref: '#/components/schemas/Range' } }
      responses: &nothing
        '204': { description: Done. }
    put:
      operationId: type
      deprecated: true
      requestBody:
        content: { image/png: {} }
      responses:
        '200': { description: The photo., content: { image/png: {} } }
  /trees:
    put:
      operationId: get_me
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: '#/components/schemas/Result' } } }
      responses:
        '200': { description: The tree., content: { application/json: { schema: { $ref: '#/components/schemas/Result' } } } }
      x-rust-name: replace_tree
  /odd:
    get: { operationId: new, responses: *nothing }
    put: { operationId: 2fa, responses: *nothing }
components:
  schemas:
    Range: { type: object, properties: { min: { type: integer }, max: { type: integer } } }
    Animal:
      type: object
      required: [id, kind, name]
      properties: { id: { type: string, readOnly: true }, kind: *text, name: *text, chip: { type: string, writeOnly: true } }
    Cat: { allOf: [{ $ref: '#/components/schemas/Animal' }, { properties: { lives: { type: integer } } }] }
    Dog: { allOf: [{ $ref: '#/components/schemas/Animal' }, { properties: { barks: { type: boolean } } }] }
    Pet:
      oneOf: [{ $ref: '#/components/schemas/Cat' }, { $ref: '#/components/schemas/Dog' }]
      discriminator: { propertyName: kind, mapping: { cat: '#/components/schemas/Cat', dog: '#/components/schemas/Dog' } }
    # A type that holds itself, with awkward names.
    Result:
      type: object
      properties:
        type: { enum: [a, A, self, '1', ''] }
        self: { $ref: '#/components/schemas/Result' }
        user_name: *text
        userName: *text
        branches: { type: object, additionalProperties: { $ref: '#/components/schemas/Result' } }
        leaf: { oneOf: [*text, { type: integer }, { $ref: '#/components/schemas/Range' }] }
        anything: { type: array }
      additionalProperties: { type: integer }
