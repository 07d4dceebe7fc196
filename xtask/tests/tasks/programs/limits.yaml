# Limits for the fake API to enforce, in each place and style. `fake.rs` calls these.
paths:
  /limits/{id}:
    get:
      operationId: findLimited
      parameters:
        - { name: id, in: path, required: true, schema: &word { type: string, maxLength: 3 } }
        - { name: each, in: query, schema: &words { type: array, maxItems: 2, items: *word } }
        - { name: commas, in: query, explode: false, schema: *words }
        - { name: pipes, in: query, style: pipeDelimited, explode: false, schema: *words }
        - { name: spaces, in: query, style: spaceDelimited, explode: false, schema: *words }
        - { name: deep, in: query, style: deepObject, explode: true, schema: &box { $ref: '#/components/schemas/Crate' } }
        - { name: flat, in: query, schema: *box }
        - { name: joined, in: query, explode: false, schema: *box }
        - { name: coded, in: query, content: { application/json: { schema: *box } } }
        - { name: both, in: query, schema: { allOf: [{ type: string, pattern: ^a }, { pattern: z$ }] } }
        - { name: either, in: query, schema: { oneOf: [{ type: string, minLength: 3 }, { type: integer }] } }
        - { name: X-Words, in: header, schema: *words }
        - { name: X-Crate, in: header, explode: true, schema: *box }
        - { name: crumb, in: cookie, schema: *word }
      responses:
        '200':
          description: Found.
          headers:
            X-Count: { required: true, schema: { type: integer }, example: 12 }
            X-Sizes: { required: true, schema: { type: array, items: { type: integer } } }
            X-Maybe: { schema: { type: string } }
          content: { application/json: { schema: *box } }
        4XX:
          description: Refused.
          headers: { X-Why: { required: true, schema: { type: string, enum: [limits] } } }
  /limits:
    post:
      operationId: uploadLimited
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              type: object
              required: [file]
              properties:
                file: { type: string, format: binary, maxLength: 4 }
                note: *word
                words: *words
                crate: *box
      responses: &nothing { '204': { description: Done. } }
    put:
      operationId: submitLimited
      requestBody:
        content:
          application/x-www-form-urlencoded:
            schema: { type: object, required: [note], properties: { note: *word, words: *words } }
      responses: *nothing
components:
  schemas:
    Crate:
      type: object
      properties: { size: { type: integer, maximum: 9 }, label: *word }
