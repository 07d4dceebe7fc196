paths:
  /v1/documents/{id}/stamps:
    post:
      operationId: stampDocument
      summary: Stamps a document.
      parameters:
        - $ref: '#/components/parameters/DocumentId'
        - { name: label, in: query, description: What the stamp says., schema: { type: string, pattern: '^\w+$' } }
        - { name: X-Stamp-Ink, in: header, required: true, schema: { type: string } }
      responses:
        '201':
          description: The stamp.
          content:
            application/json:
              schema: { type: object, required: [stampId], properties: { stampId: { type: string, format: uuid } } }
        default: { $ref: '#/components/responses/OtherError' }
  /v1/folders/{number}/{type}:
    parameters:
      - { name: number, in: path, required: true, schema: { type: integer } }
      - { name: type, in: path, required: true, schema: { type: string, enum: [open, closed] } }
    get:
      operationId: export_folder
      parameters:
        - { name: since, in: query, schema: { type: string, format: date-time } }
        - { name: tags, in: query, schema: { type: array, items: { type: string } } }
        - { name: scope, in: query, required: true, schema: { $ref: '#/components/schemas/Role' } }
      responses:
        '200': { description: An archive., content: { application/zip: {} } }
    patch:
      operationId: label_folder
      # The names of progenitor's own variables.
      parameters:
        - { name: url, in: query, schema: &text { type: string } }
        - { name: request, in: query, schema: *text }
        - { name: info, in: query, schema: *text }
        - { name: result, in: header, schema: *text }
        - { name: value, in: header, schema: *text }
      requestBody:
        content: { application/json: { schema: { $ref: '#/components/schemas/Data' } } }
      responses:
        '204': { description: Done. }
    put:
      operationId: replace_folder
      requestBody:
        content: { application/json: { schema: { $ref: '#/components/schemas/Folder' } } }
      responses:
        '200':
          description: Its documents.
          content: { application/json: { schema: { type: array, items: { $ref: '#/components/schemas/Document' } } } }
components:
  schemas:
    Folder:
      allOf:
        - $ref: '#/components/schemas/Organization'
        - properties:
            type: { type: string, nullable: true }
            parent: { $ref: '#/components/schemas/Folder' }
            children: { type: array, items: { $ref: '#/components/schemas/Folder' } }
            size: { oneOf: [{ type: integer }, { type: string }] }
            cover: { type: object, properties: { image: { type: string, format: byte }, due: { type: string, format: date } } }
            anything: {}
