# An API of another shape than ours: a key in a header, and a nested error code. `parcels.rs` calls it.
openapi: 3.1.0
security: [{ token: [] }]
x-conventions:
  errorCode: [/fault/reason]
  errorMessage: [/fault/text]
  requestIdHeader: Trace
  keyFormats: ['{environment}.']
paths:
  /labels:
    post:
      operationId: buyLabel
      requestBody:
        required: true
        content: { application/json: { schema: { type: object, required: [to], properties: { to: &text { type: string } } } } }
      responses:
        '201':
          description: The label.
          content: &label { application/json: { schema: { $ref: '#/components/schemas/Label' } } }
          links: { replay: { operationId: getLabel, parameters: { number: '$response.body#/number' } } }
        default:
          description: A failure.
          content:
            application/json:
              schema:
                type: object
                properties:
                  fault: { type: object, properties: { reason: { $ref: '#/components/schemas/ErrorCode' }, text: *text } }
  /labels/{number}:
    get:
      operationId: getLabel
      parameters: [{ name: number, in: path, required: true, schema: *text }]
      responses: { '200': { description: The label., content: *label } }
components:
  securitySchemes:
    token: { type: apiKey, in: header, name: X-Token }
  schemas:
    Label: { type: object, required: [number], properties: { number: *text } }
    ErrorCode:
      enum: [busy, no_credit]
      x-values: { no_credit: { neverRetried: true } }
