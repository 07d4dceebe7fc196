# Values whose bytes can come back equal while they are read as something else, or lose digits.
# `meanings.rs` calls each of these, and so does the judge.
openapi: 3.1.0
paths:
  /orders:
    put:
      operationId: putOrder
      requestBody:
        required: true
        content: &order { application/json: { schema: { $ref: '#/components/schemas/Order' } } }
      responses: { '200': { description: The order., content: *order } }
  /forms:
    put:
      operationId: putForm
      requestBody:
        required: true
        content: &form { application/json: { schema: { $ref: '#/components/schemas/Form' } } }
      responses: { '200': { description: The form., content: *form } }
  /prices/{amount}:
    put:
      operationId: putPrice
      parameters:
        - { name: amount, in: path, required: true, schema: &number { type: number } }
        - { name: above, in: query, schema: *number }
        - { name: exactly, in: query, schema: &decimal { type: number, format: decimal } }
        - { name: X-Rate, in: header, schema: *number }
      requestBody:
        content:
          application/x-www-form-urlencoded:
            schema: { type: object, properties: { net: *decimal, weight: *number } }
      responses:
        '200':
          description: The price.
          headers:
            X-Tax: { schema: *decimal }
            X-Wait: { schema: { oneOf: [{ type: integer }, { const: never }] } }
          content: { application/json: { schema: { $ref: '#/components/schemas/Price' } } }
  /receipts:
    post:
      operationId: addReceipt
      requestBody:
        required: true
        content:
          application/json: { schema: { type: object, properties: { link: { type: string } } } }
          multipart/form-data: { schema: { type: object, required: [scan], properties: { scan: {}, day: { format: date }, net: *decimal } } }
      responses: { '204': { description: Done. } }
  /accounts:
    put:
      operationId: putAccount
      requestBody:
        required: true
        content: &account { application/json: { schema: { $ref: '#/components/schemas/Account' } } }
      responses: { '200': { description: The account., content: *account } }
    post:
      operationId: newToken
      parameters: [{ name: password, in: query, required: true, schema: &secret { type: string, format: password } }]
      responses: { '200': { description: A token., content: { text/plain: { schema: *secret } } } }
components:
  schemas:
    Order:
      type: object
      properties:
        status: { oneOf: [{ const: paid, description: The money has come. }, { const: failed }] }
        stage: { oneOf: [{ $ref: '#/components/schemas/Paid' }, { $ref: '#/components/schemas/Failed' }] }
        due: { oneOf: [{ const: now }, { type: string, format: date-time }] }
        owner: { oneOf: [{ type: string, format: uuid }, { const: me }] }
        contact: { oneOf: [{ type: string, maxLength: 4 }, { type: string, minLength: 5 }] }
        count: { anyOf: [*number, { type: integer, format: int64 }] }
        edition: { type: string, enum: [1.10, 1.1, +1, True] }
        outcome: { $ref: '#/components/schemas/Outcome' }
        reply: { oneOf: [{ $ref: '#/components/schemas/Outcome' }, &text { type: string }] }
        replies: { oneOf: [{ type: array, minItems: 1, items: { $ref: '#/components/schemas/Outcome' } }, { type: array, minItems: 1, items: *text }] }
        note:
          oneOf:
            - { type: object, required: [ok], properties: { ok: { const: true }, text: *text } }
            - { type: object, required: [why], properties: { why: *text } }
        vehicle: { $ref: '#/components/schemas/Vehicle' }
        mark: { oneOf: [{ $ref: '#/components/schemas/De' }, &size { $ref: '#/components/schemas/Size' }] }
        marks: { oneOf: [{ minProperties: 1, additionalProperties: &colour { $ref: '#/components/schemas/Colour' } }, { minProperties: 1, additionalProperties: *size }] }
        day: { anyOf: [{ type: string, format: date }, { type: string, format: date-time }, *text] }
        rate: { type: number, oneOf: [{ const: 0.5 }, { const: 1 }] }
        tax: { oneOf: [{ required: [rate], properties: { rate: { const: 5.5 } } }, { required: [rate], properties: { rate: { const: 20.5 } } }] }
        step: { oneOf: [{ required: [is], properties: { is: { type: [string, 'null'], enum: [new, null] } } }, { required: [is], properties: { is: { const: old } } }] }
    # Serde's traits are often written with a type parameter of this name.
    De: { oneOf: [*colour, { type: integer }] }
    Colour: { enum: [red, green] }
    Size: { enum: [s, m] }
    Paid: { const: paid }
    Failed: { const: failed }
    Outcome:
      oneOf:
        - { type: object, required: [ok], properties: { ok: { const: true }, id: *text } }
        - { type: object, required: [ok], properties: { ok: { const: false }, id: *text } }
    Form:
      oneOf: [{ $ref: '#/components/schemas/First' }, { $ref: '#/components/schemas/Second' }]
      discriminator: { propertyName: version, mapping: { 1: '#/components/schemas/First', 2: '#/components/schemas/Second' } }
    First: &versioned { type: object, required: [version], properties: { version: { type: integer } } }
    Second: *versioned
    # A parent and its subtypes that refer to each other.
    Vehicle:
      type: object
      required: [kind]
      properties: { kind: *text }
      oneOf: [{ $ref: '#/components/schemas/Van' }, { $ref: '#/components/schemas/Bike' }]
      discriminator: { propertyName: kind }
    Van: { allOf: [&vehicle { $ref: '#/components/schemas/Vehicle' }, { properties: { tows: *vehicle } }] }
    Bike: { allOf: [*vehicle, { properties: { gears: { type: integer } } }] }
    Price:
      type: object
      properties:
        net: *decimal
        gross: { type: string, format: decimal }
        units: { type: integer }
        rebate: { oneOf: [{ const: none }, { type: array, items: *decimal }] }
        fee: { format: decimal, oneOf: [*number, *text] }
        floor: { type: number, format: decimal, anyOf: [{ minimum: 0 }, { const: -1 }] }
        tip: { anyOf: [*number, *decimal] }
      additionalProperties: *decimal
    Account:
      type: object
      required: [password]
      properties:
        password: { type: string, format: password }
        exportUrl: { type: string, format: uri, x-secret: true }
        login: { oneOf: [{ type: object, required: [user, token], properties: { user: *text, token: { type: string, x-secret: true } } }, { type: integer }] }
        key: { allOf: [*secret, { format: uuid }] }
        pin: { anyOf: [*text, *secret] }
        codes: { type: array, items: { type: string, x-secret: true } }
