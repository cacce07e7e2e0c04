# A JSON merge patch (RFC 7386) on the generated openapi.yaml, for what the .proto files cannot say.
info:
  description: The REST routes of hookgov's API.
security:
  - token: []
paths:
  /v1/events:
    post:
      description: Accepts one event, or CloudEvents in binary, structured or batched mode. A 202 means that it is on disk.
      parameters:
        - &key
          name: Idempotency-Key
          in: header
          description: A repeat with the same key returns the first call's deliveries.
          schema: {type: string, maxLength: 255}
        - name: wait
          in: query
          description: Reply when every delivery has ended, or after 30s with the statuses as they stand.
          schema: {type: boolean}
      responses:
        "200": null
        "202":
          description: Accepted
          content: {application/json: {schema: {$ref: "#/components/schemas/SendResponse"}}}
  /v1/events/batch:
    post:
      parameters: [*key]
      responses:
        "200": null
        "202":
          description: Accepted
          content: {application/json: {schema: {$ref: "#/components/schemas/SendBatchResponse"}}}
components:
  parameters:
    IdempotencyKey:
      name: Idempotency-Key
      in: header
      description: For a day, a repeat with the same key and token does nothing more, and returns the first call's reply.
      schema: {type: string, maxLength: 255}
  securitySchemes:
    token: {type: http, scheme: bearer}
  schemas:
    SendRequest:
      required: [event, payload]
      properties:
        payload: {type: null, description: "Any JSON value, of at most 1 MiB."}
        priority: {enum: [critical, high, normal, low]}
        wait: null
    SendBatchRequest:
      required: [events]
      properties:
        events: {description: From 1 to 500.}
    GoogleProtobufAny: null
    Status:
      description: Why a call failed.
      required: [code, message]
      properties:
        code:
          type: string
          format: null
          description: The kind of failure.
          enum: [canceled, unknown, invalid_argument, deadline_exceeded, not_found, already_exists, permission_denied, resource_exhausted,
            failed_precondition, aborted, out_of_range, unimplemented, internal, unavailable, data_loss, unauthenticated]
        message: {description: "The field at fault, the cause and the mend."}
        details: null
