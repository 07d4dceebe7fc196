# It uses next to nothing of the runtime, which must compile with it all the same.
openapi: 3.1.0
paths:
  /ping:
    get: { responses: { '204': { description: It is up. } } }
