# A small spec, and for each kind of object in it, all the keys that the standards give it.
# Each key is set by itself, as a JSON merge patch.
spec:
  openapi: 3.1.0
  servers: [{ url: 'https://{host}/v1', variables: { host: { default: a.example } } }]
  security: [{ key: [] }]
  x-conventions: { keyFormats: [] }
  paths:
    /things:
      post:
        operationId: add
        parameters: [{ $ref: '#/components/parameters/Tags' }]
        requestBody: { $ref: '#/components/requestBodies/Form' }
        responses:
          '200':
            headers: { X-Left: { $ref: '#/components/headers/Left' } }
            content: &thing { application/json: { schema: { $ref: '#/components/schemas/Thing' } } }
            links: { replay: { $ref: '#/components/links/Again' } }
    /things/{id}:
      get:
        operationId: get
        parameters: [{ name: id, in: path, required: true, schema: &text { type: string } }]
        responses: { '200': { content: *thing } }
  webhooks:
    added: { post: { requestBody: { content: *thing } } }
  components:
    securitySchemes: { key: { type: apiKey, in: header, name: X-Key } }
    parameters: { Tags: { name: tags, in: query, schema: &texts { type: array, items: *text } } }
    headers: { Left: { schema: { type: integer } } }
    links: { Again: { operationId: get, parameters: { id: '$response.body#/id' } } }
    requestBodies:
      Form:
        content:
          multipart/form-data:
            schema: { type: object, properties: { tags: *texts } }
            encoding: { tags: {} }
    schemas:
      Thing:
        type: object
        properties:
          id: *text
          name: *text
          parts: *texts
          pet: { oneOf: [&cat { $ref: '#/components/schemas/Cat' }, *text], discriminator: { propertyName: kind } }
      Cat: { type: object, required: [kind], properties: { kind: *text } }

objects:
  - at: ''
    keys:
      openapi: 3.0.3
      info: { title: T, version: '1', summary: S, termsOfService: t, contact: { name: N }, license: { name: L } }
      jsonSchemaDialect: 'https://spec.openapis.org/oas/3.1/dialect/base'
      servers: &elsewhere [{ url: 'https://b.example' }]
      paths: { /more: &item { get: &operation { responses: { '204': {} } } } }
      webhooks: { paid: &hook { post: { requestBody: { content: { application/json: { schema: &more { properties: { more: *text } } } } } } } }
      components: { schemas: { Spare: *text } }
      security: []
      tags: [{ name: t, description: D }]
      externalDocs: &docs { url: 'https://a.example', description: D }
  - at: /servers/0
    keys: { url: 'https://b.example', description: D, variables: { host: { default: c.example } } }
  - at: /servers/0/variables/host
    keys: { enum: [a.example], default: c.example, description: D }
  - at: /components
    keys:
      schemas: { Spare: *text }
      responses: { Spare: {} }
      parameters: { Spare: &page { name: page, in: query, schema: *text } }
      examples: &examples { one: { summary: S, description: D, value: 1, externalValue: v } }
      requestBodies: { Spare: {} }
      headers: { Spare: {} }
      securitySchemes: { spare: { type: mutualTLS } }
      links: { Spare: {} }
      callbacks: { Spare: {} }
      pathItems: { Spare: *item }
  - at: /paths/~1things
    keys:
      $ref: '#/paths/~1things~1{id}'
      summary: S
      description: D
      get: *operation
      put: *operation
      post: { operationId: other }
      delete: *operation
      options: *operation
      head: *operation
      patch: *operation
      trace: *operation
      servers: *elsewhere
      parameters: [*page]
  - at: /paths/~1things/post
    keys:
      tags: [t]
      summary: S
      description: D
      externalDocs: *docs
      operationId: other
      parameters: [*page]
      requestBody: null
      responses: { '404': { content: { application/json: { schema: *more } } } }
      callbacks: { done: { '{$request.query.url}': *hook } }
      deprecated: true
      security: []
      servers: *elsewhere
  - at: /webhooks/added
    keys: { summary: S, description: D, put: { requestBody: { content: *thing } }, servers: *elsewhere, parameters: [*page] }
  - at: /webhooks/added/post
    keys:
      tags: [t]
      summary: S
      description: D
      externalDocs: *docs
      operationId: other
      parameters: [*page]
      requestBody: null
      responses: { '204': {} }
      callbacks: { done: { '{$request.query.url}': *hook } }
      deprecated: true
      security: []
      servers: *elsewhere
  - at: /webhooks/added/post/requestBody
    keys: { description: D, content: { text/csv: {} }, required: true }
  - at: /components/parameters/Tags
    keys:
      name: other
      in: header
      description: D
      required: true
      deprecated: true
      allowEmptyValue: true
      style: pipeDelimited
      explode: false
      allowReserved: true
      schema: { items: { type: integer } }
      example: [a]
      examples: *examples
      content: *thing
  - at: /components/requestBodies/Form
    keys: { description: D, content: *thing, required: true }
  - at: /components/requestBodies/Form/content/multipart~1form-data
    keys: { schema: *more, example: {}, examples: *examples, encoding: { tags: { explode: false } } }
  - at: /components/requestBodies/Form/content/multipart~1form-data/encoding/tags
    keys: { contentType: text/csv, headers: { X-Part: {} }, style: form, explode: false, allowReserved: true }
  - at: /paths/~1things/post/responses/200
    keys: { description: D, headers: { X-More: { schema: *text } }, content: { text/csv: {} }, links: { other: {} } }
  - at: /paths/~1things/post/responses/200/content/application~1json
    keys: { schema: *more, encoding: { id: { contentType: text/csv } } }
  - at: /components/links/Again
    keys:
      operationRef: '#/paths/~1things/post'
      operationId: add
      parameters: { id: '$response.body#/name' }
      requestBody: {}
      description: D
      server: { url: 'https://b.example' }
  - at: /components/headers/Left
    keys:
      description: D
      required: true
      deprecated: true
      allowEmptyValue: true
      style: form
      explode: true
      allowReserved: true
      schema: *text
      example: 1
      examples: *examples
      content: *thing
  - at: /components/securitySchemes/key
    keys:
      type: openIdConnect
      description: D
      name: X-Other
      in: query
      scheme: bearer
      bearerFormat: JWT
      flows: { password: { tokenUrl: t, refreshUrl: r, scopes: {} } }
      openIdConnectUrl: 'https://a.example'
  - at: /components/schemas/Thing
    keys:
      $id: 'https://a.example/thing'
      $schema: 'https://json-schema.org/draft/2020-12/schema'
      $anchor: thing
      $dynamicAnchor: thing
      $vocabulary: {}
      $comment: C
      $defs: { spare: *text }
      $ref: '#/components/schemas/Cat'
      allOf: [*more]
      anyOf: [*more, *cat]
      oneOf: [*more, *cat]
      not: { required: [name] }
      if: { required: [name] }
      then: *more
      else: *more
      dependentSchemas: { name: *more }
      dependentRequired: { name: [id] }
      properties: { more: *text }
      patternProperties: { '^x': *text }
      additionalProperties: true
      unevaluatedProperties: *text
      propertyNames: { maxLength: 9 }
      required: [name]
      minProperties: 1
      maxProperties: 9
      items: *text
      discriminator: { propertyName: name }
      title: T
      description: D
      deprecated: true
      example: {}
      examples: [{}]
      externalDocs: *docs
      xml: { name: n, namespace: 'urn:n', prefix: p, attribute: false, wrapped: false }
  - at: /components/schemas/Thing/properties/name
    keys:
      $dynamicRef: '#thing'
      type: integer
      const: a
      enum: [a]
      nullable: true
      readOnly: true
      default: a
      format: date
      minLength: 1
      maxLength: 9
      pattern: a
      minimum: 1
      maximum: 9
      exclusiveMinimum: 1
      exclusiveMaximum: 9
      multipleOf: 2
      contentEncoding: base32
      contentMediaType: application/json
      contentSchema: *more
      properties: { more: *text }
  - at: /components/schemas/Thing/properties/parts
    keys:
      items: { type: integer }
      prefixItems: [*text]
      unevaluatedItems: *text
      contains: *text
      minContains: 1
      maxContains: 9
      minItems: 1
      maxItems: 9
      uniqueItems: true
  - at: /components/schemas/Thing/properties/pet/discriminator
    keys: { propertyName: sort, mapping: { c: Cat } }
  - at: /components/schemas/Cat/properties/kind
    keys: { writeOnly: true }
