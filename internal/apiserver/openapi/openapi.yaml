# Generated with protoc-gen-openapi
# https://github.com/google/gnostic/tree/master/cmd/protoc-gen-openapi

openapi: 3.0.3
info:
    title: hookgov
    version: v1
paths:
    /v1/audit:
        get:
            tags:
                - AdminService
            description: ListAuditEntries pages through what people have done, the newest first. A tenant's token gets its tenant's.
            operationId: AdminService_ListAuditEntries
            parameters:
                - name: page_size
                  in: query
                  description: 50 if unset; at most 1,000.
                  schema:
                    type: integer
                    format: int32
                - name: page_token
                  in: query
                  schema:
                    type: string
                - name: endpoint
                  in: query
                  schema:
                    type: string
                - name: tenant
                  in: query
                  schema:
                    type: string
                - name: actor
                  in: query
                  description: A token's name or a person's, in any letter case. It need not have the part in brackets, as in "ana (Slack)".
                  schema:
                    type: string
                - name: since
                  in: query
                  schema:
                    type: string
                    format: date-time
                - name: until
                  in: query
                  description: Exclusive.
                  schema:
                    type: string
                    format: date-time
            responses:
                "200":
                    description: OK
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/ListAuditEntriesResponse'
                default:
                    description: Default error response
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/Status'
    /v1/cancellations:
        post:
            tags:
                - DeliveryService
            description: CancelDelivery ends a pending delivery, or those that match a filter.
            operationId: DeliveryService_CancelDelivery
            requestBody:
                content:
                    application/json:
                        schema:
                            $ref: '#/components/schemas/CancelDeliveryRequest'
                required: true
            responses:
                "200":
                    description: OK
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/CancelDeliveryResponse'
                default:
                    description: Default error response
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/Status'
    /v1/checks:
        get:
            tags:
                - AdminService
            description: RunChecks tries the store, Temporal and each integration.
            operationId: AdminService_RunChecks
            responses:
                "200":
                    description: OK
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/RunChecksResponse'
                default:
                    description: Default error response
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/Status'
    /v1/circuits:
        get:
            tags:
                - CircuitService
            description: ListCircuits pages through them by endpoint.
            operationId: CircuitService_ListCircuits
            parameters:
                - name: page_size
                  in: query
                  description: 50 if unset; at most 1,000.
                  schema:
                    type: integer
                    format: int32
                - name: page_token
                  in: query
                  schema:
                    type: string
            responses:
                "200":
                    description: OK
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/ListCircuitsResponse'
                default:
                    description: Default error response
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/Status'
    /v1/circuits/{endpoint}/force-open:
        post:
            tags:
                - CircuitService
            description: ForceOpenCircuit holds an endpoint's deliveries until ReleaseCircuit.
            operationId: CircuitService_ForceOpenCircuit
            parameters:
                - name: endpoint
                  in: path
                  required: true
                  schema:
                    type: string
            requestBody:
                content:
                    application/json:
                        schema:
                            $ref: '#/components/schemas/ForceOpenCircuitRequest'
                required: true
            responses:
                "200":
                    description: OK
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/ForceOpenCircuitResponse'
                default:
                    description: Default error response
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/Status'
    /v1/circuits/{endpoint}/release:
        post:
            tags:
                - CircuitService
            description: |-
                ReleaseCircuit ends a forced or tripped opening: the circuit probes at once
                 if deliveries are waiting, and closes if none is.
            operationId: CircuitService_ReleaseCircuit
            parameters:
                - name: endpoint
                  in: path
                  required: true
                  schema:
                    type: string
            requestBody:
                content:
                    application/json:
                        schema:
                            $ref: '#/components/schemas/ReleaseCircuitRequest'
                required: true
            responses:
                "200":
                    description: OK
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/ReleaseCircuitResponse'
                default:
                    description: Default error response
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/Status'
    /v1/config/apply:
        post:
            tags:
                - ConfigService
            description: ApplyConfig makes a document the live revision, unless it is that already.
            operationId: ConfigService_ApplyConfig
            requestBody:
                content:
                    application/json:
                        schema:
                            $ref: '#/components/schemas/ApplyConfigRequest'
                required: true
            responses:
                "200":
                    description: OK
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/ApplyConfigResponse'
                default:
                    description: Default error response
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/Status'
    /v1/config/diff:
        post:
            tags:
                - ConfigService
            description: DiffConfig says what ApplyConfig would change.
            operationId: ConfigService_DiffConfig
            requestBody:
                content:
                    application/json:
                        schema:
                            $ref: '#/components/schemas/DiffConfigRequest'
                required: true
            responses:
                "200":
                    description: OK
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/DiffConfigResponse'
                default:
                    description: Default error response
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/Status'
    /v1/config/revisions:
        get:
            tags:
                - ConfigService
            description: ListRevisions returns the newest 1,000, the live one first.
            operationId: ConfigService_ListRevisions
            responses:
                "200":
                    description: OK
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/ListRevisionsResponse'
                default:
                    description: Default error response
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/Status'
    /v1/config/revisions/{revision}/redeliver:
        post:
            tags:
                - ConfigService
            description: RedeliverRevision sends what a revision broke, once it has been rolled back.
            operationId: ConfigService_RedeliverRevision
            parameters:
                - name: revision
                  in: path
                  description: The one that was live until the rollback.
                  required: true
                  schema:
                    type: string
            requestBody:
                content:
                    application/json:
                        schema:
                            $ref: '#/components/schemas/RedeliverRevisionRequest'
                required: true
            responses:
                "200":
                    description: OK
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/RedeliverRevisionResponse'
                default:
                    description: Default error response
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/Status'
    /v1/config/rollback:
        post:
            tags:
                - ConfigService
            description: |-
                RollBackConfig restores, as a new revision, the one that the live one
                 replaced. Called twice, it goes back two.
            operationId: ConfigService_RollBackConfig
            requestBody:
                content:
                    application/json:
                        schema:
                            $ref: '#/components/schemas/RollBackConfigRequest'
                required: true
            responses:
                "200":
                    description: OK
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/RollBackConfigResponse'
                default:
                    description: Default error response
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/Status'
    /v1/config/rollback-preview:
        get:
            tags:
                - ConfigService
            description: PreviewRollBack says all that RollBackConfig would do, and what could then be redelivered.
            operationId: ConfigService_PreviewRollBack
            parameters:
                - name: to
                  in: query
                  description: As in RollBackConfigRequest.
                  schema:
                    type: string
                - name: from
                  in: query
                  schema:
                    type: string
                - name: incident_id
                  in: query
                  description: Count this incident's other failed deliveries too, which RedeliverIncident would send with the rest.
                  schema:
                    type: string
            responses:
                "200":
                    description: OK
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/PreviewRollBackResponse'
                default:
                    description: Default error response
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/Status'
    /v1/deliveries:
        get:
            tags:
                - DeliveryService
            description: ListDeliveries pages through the log, the newest first, without attempts.
            operationId: DeliveryService_ListDeliveries
            parameters:
                - name: filter.endpoint
                  in: query
                  description: The one that has this name now, or had it last.
                  schema:
                    type: string
                - name: filter.tenant
                  in: query
                  schema:
                    type: string
                - name: filter.status
                  in: query
                  schema:
                    enum:
                        - DELIVERY_STATUS_UNSPECIFIED
                        - DELIVERY_STATUS_PENDING
                        - DELIVERY_STATUS_DELIVERED
                        - DELIVERY_STATUS_FAILED
                        - DELIVERY_STATUS_CANCELED
                    type: string
                    format: enum
                - name: filter.priority
                  in: query
                  schema:
                    enum:
                        - PRIORITY_UNSPECIFIED
                        - PRIORITY_CRITICAL
                        - PRIORITY_HIGH
                        - PRIORITY_NORMAL
                        - PRIORITY_LOW
                    type: string
                    format: enum
                - name: filter.event
                  in: query
                  description: An exact name, "prefix.*" or "*".
                  schema:
                    type: string
                - name: filter.breached
                  in: query
                  schema:
                    type: boolean
                - name: filter.since
                  in: query
                  description: Accepted at or after this time.
                  schema:
                    type: string
                    format: date-time
                - name: filter.until
                  in: query
                  description: Accepted before this time.
                  schema:
                    type: string
                    format: date-time
                - name: filter.incident_id
                  in: query
                  description: Hit by this incident.
                  schema:
                    type: string
                - name: filter.team
                  in: query
                  description: To the endpoints that this team has now.
                  schema:
                    type: string
                - name: filter.refs
                  in: query
                  description: Each is name=value, such as "order=1234". The event must have all of them. One may be a value alone, under any name.
                  schema:
                    type: array
                    items:
                        type: string
                - name: filter.retrying
                  in: query
                  description: Pending, and has had a request fail in this round.
                  schema:
                    type: boolean
                - name: filter.redelivery_id
                  in: query
                  description: Pending, in a round that this redelivery opened.
                  schema:
                    type: string
                - name: filter.transform_failed
                  in: query
                  description: Failed, since its endpoint's transform did.
                  schema:
                    type: boolean
                - name: page_size
                  in: query
                  description: 50 if unset; at most 1,000.
                  schema:
                    type: integer
                    format: int32
                - name: page_token
                  in: query
                  schema:
                    type: string
            responses:
                "200":
                    description: OK
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/ListDeliveriesResponse'
                default:
                    description: Default error response
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/Status'
    /v1/deliveries/{id}:
        get:
            tags:
                - DeliveryService
            description: GetDelivery returns one delivery with its attempts.
            operationId: DeliveryService_GetDelivery
            parameters:
                - name: id
                  in: path
                  required: true
                  schema:
                    type: string
                - name: include_payload
                  in: query
                  schema:
                    type: boolean
                - name: include_request
                  in: query
                  schema:
                    type: boolean
                - name: attempt
                  in: query
                  description: 'With include_request: the sequence of the attempt whose request is wanted. The latest, if unset.'
                  schema:
                    type: integer
                    format: int32
            responses:
                "200":
                    description: OK
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/GetDeliveryResponse'
                default:
                    description: Default error response
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/Status'
    /v1/drill-mail:
        post:
            tags:
                - AdminService
            description: DrillMail makes one try at a mail that is marked as a drill.
            operationId: AdminService_DrillMail
            requestBody:
                content:
                    application/json:
                        schema:
                            $ref: '#/components/schemas/DrillMailRequest'
                required: true
            responses:
                "200":
                    description: OK
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/DrillMailResponse'
                default:
                    description: Default error response
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/Status'
    /v1/drills:
        post:
            tags:
                - IncidentService
            description: StartDrill opens a marked test incident, which walks the tiers and resolves.
            operationId: IncidentService_StartDrill
            requestBody:
                content:
                    application/json:
                        schema:
                            $ref: '#/components/schemas/StartDrillRequest'
                required: true
            responses:
                "200":
                    description: OK
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/StartDrillResponse'
                default:
                    description: Default error response
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/Status'
    /v1/endpoint-controls:
        post:
            tags:
                - EndpointService
            description: ControlEndpoints does one of the five above to all of a tenant's, a team's or an incident's. If it is cut short, call it again.
            operationId: EndpointService_ControlEndpoints
            requestBody:
                content:
                    application/json:
                        schema:
                            $ref: '#/components/schemas/ControlEndpointsRequest'
                required: true
            responses:
                "200":
                    description: OK
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/ControlEndpointsResponse'
                default:
                    description: Default error response
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/Status'
    /v1/endpoint-exports:
        post:
            tags:
                - EndpointService
            description: ExportEndpoints pages through those that belong to the API, with nothing masked.
            operationId: EndpointService_ExportEndpoints
            requestBody:
                content:
                    application/json:
                        schema:
                            $ref: '#/components/schemas/ExportEndpointsRequest'
                required: true
            responses:
                "200":
                    description: OK
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/ExportEndpointsResponse'
                default:
                    description: Default error response
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/Status'
    /v1/endpoint-imports:
        post:
            tags:
                - EndpointService
            description: 'ImportEndpoints adds up to 10,000 with their secrets: all of them or, if the reply has problems, none.'
            operationId: EndpointService_ImportEndpoints
            requestBody:
                content:
                    application/json:
                        schema:
                            $ref: '#/components/schemas/ImportEndpointsRequest'
                required: true
            responses:
                "200":
                    description: OK
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/ImportEndpointsResponse'
                default:
                    description: Default error response
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/Status'
    /v1/endpoints:
        get:
            tags:
                - EndpointService
            description: ListEndpoints pages through them by name.
            operationId: EndpointService_ListEndpoints
            parameters:
                - name: tenant
                  in: query
                  description: If there is no such tenant, one that differs only in letter case.
                  schema:
                    type: string
                - name: page_size
                  in: query
                  description: 50 if unset; at most 1,000.
                  schema:
                    type: integer
                    format: int32
                - name: page_token
                  in: query
                  schema:
                    type: string
                - name: name_contains
                  in: query
                  description: Only those with this in their names, in any letter case.
                  schema:
                    type: string
            responses:
                "200":
                    description: OK
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/ListEndpointsResponse'
                default:
                    description: Default error response
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/Status'
        post:
            tags:
                - EndpointService
            operationId: EndpointService_CreateEndpoint
            requestBody:
                content:
                    application/json:
                        schema:
                            $ref: '#/components/schemas/CreateEndpointRequest'
                required: true
            responses:
                "200":
                    description: OK
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/CreateEndpointResponse'
                default:
                    description: Default error response
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/Status'
    /v1/endpoints/{endpoint}/backfill:
        post:
            tags:
                - DeliveryService
            description: |-
                Backfill sends an endpoint the stored events of a period that it would have had, as it is
                 set up now: each once, and behind live traffic. Call again until next_page_token is empty.
            operationId: DeliveryService_Backfill
            parameters:
                - name: endpoint
                  in: path
                  required: true
                  schema:
                    type: string
            requestBody:
                content:
                    application/json:
                        schema:
                            $ref: '#/components/schemas/BackfillRequest'
                required: true
            responses:
                "200":
                    description: OK
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/BackfillResponse'
                default:
                    description: Default error response
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/Status'
    /v1/endpoints/{name}:
        get:
            tags:
                - EndpointService
            operationId: EndpointService_GetEndpoint
            parameters:
                - name: name
                  in: path
                  required: true
                  schema:
                    type: string
                - name: include_health
                  in: query
                  schema:
                    type: boolean
            responses:
                "200":
                    description: OK
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/GetEndpointResponse'
                default:
                    description: Default error response
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/Status'
        delete:
            tags:
                - EndpointService
            description: DeleteEndpoint cancels its pending deliveries. Its log stays.
            operationId: EndpointService_DeleteEndpoint
            parameters:
                - name: name
                  in: path
                  required: true
                  schema:
                    type: string
            responses:
                "200":
                    description: OK
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/DeleteEndpointResponse'
                default:
                    description: Default error response
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/Status'
        patch:
            tags:
                - EndpointService
            operationId: EndpointService_UpdateEndpoint
            parameters:
                - name: name
                  in: path
                  required: true
                  schema:
                    type: string
                - name: update_mask
                  in: query
                  description: The top-level fields to replace. Without it, those that are set in endpoint or, over REST, named in the body.
                  schema:
                    type: string
                    format: field-mask
                - name: own_url
                  in: query
                  description: As in CreateEndpointRequest, for the url and the oauth2 that this request gives.
                  schema:
                    type: boolean
            requestBody:
                content:
                    application/json:
                        schema:
                            $ref: '#/components/schemas/Endpoint'
                required: true
            responses:
                "200":
                    description: OK
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/UpdateEndpointResponse'
                default:
                    description: Default error response
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/Status'
    /v1/endpoints/{name}/enable:
        post:
            tags:
                - EndpointService
            description: |-
                EnableEndpoint sends to a disabled endpoint again. What it missed stands failed,
                 until DeliveryService.Redeliver sends that.
            operationId: EndpointService_EnableEndpoint
            parameters:
                - name: name
                  in: path
                  required: true
                  schema:
                    type: string
            requestBody:
                content:
                    application/json:
                        schema:
                            $ref: '#/components/schemas/EnableEndpointRequest'
                required: true
            responses:
                "200":
                    description: OK
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/EnableEndpointResponse'
                default:
                    description: Default error response
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/Status'
    /v1/endpoints/{name}/finish-rotation:
        post:
            tags:
                - EndpointService
            description: FinishRotation ends the overlap now.
            operationId: EndpointService_FinishRotation
            parameters:
                - name: name
                  in: path
                  required: true
                  schema:
                    type: string
            requestBody:
                content:
                    application/json:
                        schema:
                            $ref: '#/components/schemas/FinishRotationRequest'
                required: true
            responses:
                "200":
                    description: OK
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/FinishRotationResponse'
                default:
                    description: Default error response
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/Status'
    /v1/endpoints/{name}/maintenance:
        post:
            tags:
                - EndpointService
            description: |-
                MaintainEndpoint sets its one maintenance window, in which its deliveries are
                 held and nobody is alerted.
            operationId: EndpointService_MaintainEndpoint
            parameters:
                - name: name
                  in: path
                  required: true
                  schema:
                    type: string
            requestBody:
                content:
                    application/json:
                        schema:
                            $ref: '#/components/schemas/MaintainEndpointRequest'
                required: true
            responses:
                "200":
                    description: OK
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/MaintainEndpointResponse'
                default:
                    description: Default error response
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/Status'
        delete:
            tags:
                - EndpointService
            description: EndMaintenance ends the window now, or calls off one that has not begun.
            operationId: EndpointService_EndMaintenance
            parameters:
                - name: name
                  in: path
                  required: true
                  schema:
                    type: string
            responses:
                "200":
                    description: OK
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/EndMaintenanceResponse'
                default:
                    description: Default error response
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/Status'
    /v1/endpoints/{name}/pause:
        post:
            tags:
                - EndpointService
            description: PauseEndpoint holds its deliveries, and goes on accepting events for it.
            operationId: EndpointService_PauseEndpoint
            parameters:
                - name: name
                  in: path
                  required: true
                  schema:
                    type: string
            requestBody:
                content:
                    application/json:
                        schema:
                            $ref: '#/components/schemas/PauseEndpointRequest'
                required: true
            responses:
                "200":
                    description: OK
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/PauseEndpointResponse'
                default:
                    description: Default error response
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/Status'
    /v1/endpoints/{name}/resume:
        post:
            tags:
                - EndpointService
            description: ResumeEndpoint refuses a tenant's token where an operator has paused it.
            operationId: EndpointService_ResumeEndpoint
            parameters:
                - name: name
                  in: path
                  required: true
                  schema:
                    type: string
            requestBody:
                content:
                    application/json:
                        schema:
                            $ref: '#/components/schemas/ResumeEndpointRequest'
                required: true
            responses:
                "200":
                    description: OK
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/ResumeEndpointResponse'
                default:
                    description: Default error response
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/Status'
    /v1/endpoints/{name}/rotate-secret:
        post:
            tags:
                - EndpointService
            description: RotateSecret makes a new secret. The old one signs too until the overlap ends.
            operationId: EndpointService_RotateSecret
            parameters:
                - name: name
                  in: path
                  required: true
                  schema:
                    type: string
            requestBody:
                content:
                    application/json:
                        schema:
                            $ref: '#/components/schemas/RotateSecretRequest'
                required: true
            responses:
                "200":
                    description: OK
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/RotateSecretResponse'
                default:
                    description: Default error response
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/Status'
    /v1/endpoints/{name}/test:
        post:
            tags:
                - EndpointService
            description: |-
                TestEndpoint sends it one signed event at once. That is no
                 delivery: it passes a pause and the circuit, is not logged and alerts no one.
                 One that passes counts as a success, for the circuit and for an incident.
                 Its request has the header X-Webhook-Test: true.
            operationId: EndpointService_TestEndpoint
            parameters:
                - name: name
                  in: path
                  required: true
                  schema:
                    type: string
            requestBody:
                content:
                    application/json:
                        schema:
                            $ref: '#/components/schemas/TestEndpointRequest'
                required: true
            responses:
                "200":
                    description: OK
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/TestEndpointResponse'
                default:
                    description: Default error response
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/Status'
    /v1/erasures:
        post:
            tags:
                - DeliveryService
            description: |-
                Erase removes events' payloads and their receivers' answers for good, and cancels what is
                 pending. It is complete only once next_page_token is empty, so call again until then.
            operationId: DeliveryService_Erase
            requestBody:
                content:
                    application/json:
                        schema:
                            $ref: '#/components/schemas/EraseRequest'
                required: true
            responses:
                "200":
                    description: OK
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/EraseResponse'
                default:
                    description: Default error response
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/Status'
    /v1/event-types:
        get:
            tags:
                - ConfigService
            description: ListEventTypes returns those that the live revision declares, by name.
            operationId: ConfigService_ListEventTypes
            responses:
                "200":
                    description: OK
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/ListEventTypesResponse'
                default:
                    description: Default error response
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/Status'
    /v1/events:
        post:
            tags:
                - DeliveryService
            description: Send accepts one event. A reply means that it is on disk.
            operationId: DeliveryService_Send
            requestBody:
                content:
                    application/json:
                        schema:
                            $ref: '#/components/schemas/SendRequest'
                required: true
            responses:
                "200":
                    description: OK
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/SendResponse'
                default:
                    description: Default error response
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/Status'
    /v1/events/batch:
        post:
            tags:
                - DeliveryService
            description: 'SendBatch accepts up to 500 events: all of them, or none.'
            operationId: DeliveryService_SendBatch
            requestBody:
                content:
                    application/json:
                        schema:
                            $ref: '#/components/schemas/SendBatchRequest'
                required: true
            responses:
                "200":
                    description: OK
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/SendBatchResponse'
                default:
                    description: Default error response
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/Status'
    /v1/incidents:
        get:
            tags:
                - IncidentService
            description: ListIncidents pages through them, the newest first.
            operationId: IncidentService_ListIncidents
            parameters:
                - name: include_resolved
                  in: query
                  schema:
                    type: boolean
                - name: endpoint
                  in: query
                  schema:
                    type: string
                - name: page_size
                  in: query
                  description: 50 if unset; at most 1,000.
                  schema:
                    type: integer
                    format: int32
                - name: page_token
                  in: query
                  schema:
                    type: string
                - name: team
                  in: query
                  description: This team's, and the storms that they are in.
                  schema:
                    type: string
                - name: since
                  in: query
                  description: Those that were open at some time in this period. A resolved one also needs include_resolved.
                  schema:
                    type: string
                    format: date-time
                - name: until
                  in: query
                  schema:
                    type: string
                    format: date-time
                - name: storm_id
                  in: query
                  description: This storm's members.
                  schema:
                    type: string
                - name: alerted_only
                  in: query
                  description: Leave out storms' members, and the customers' that page no one.
                  schema:
                    type: boolean
                - name: endpoint_contains
                  in: query
                  description: Those whose endpoint's name contains this, in any letter case.
                  schema:
                    type: string
            responses:
                "200":
                    description: OK
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/ListIncidentsResponse'
                default:
                    description: Default error response
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/Status'
    /v1/incidents/{id}:
        get:
            tags:
                - IncidentService
            description: GetIncident adds the timeline and the diagnosis.
            operationId: IncidentService_GetIncident
            parameters:
                - name: id
                  in: path
                  required: true
                  schema:
                    type: string
                - name: without_members
                  in: query
                  description: Leave out a storm's members, which ListIncidents can page through.
                  schema:
                    type: boolean
            responses:
                "200":
                    description: OK
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/GetIncidentResponse'
                default:
                    description: Default error response
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/Status'
    /v1/incidents/{id}/acknowledge:
        post:
            tags:
                - IncidentService
            description: AcknowledgeIncident records the owner. It does not stop the clock.
            operationId: IncidentService_AcknowledgeIncident
            parameters:
                - name: id
                  in: path
                  required: true
                  schema:
                    type: string
            requestBody:
                content:
                    application/json:
                        schema:
                            $ref: '#/components/schemas/AcknowledgeIncidentRequest'
                required: true
            responses:
                "200":
                    description: OK
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/AcknowledgeIncidentResponse'
                default:
                    description: Default error response
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/Status'
    /v1/incidents/{id}/escalate:
        post:
            tags:
                - IncidentService
            description: EscalateIncident starts the next tier now.
            operationId: IncidentService_EscalateIncident
            parameters:
                - name: id
                  in: path
                  required: true
                  schema:
                    type: string
            requestBody:
                content:
                    application/json:
                        schema:
                            $ref: '#/components/schemas/EscalateIncidentRequest'
                required: true
            responses:
                "200":
                    description: OK
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/EscalateIncidentResponse'
                default:
                    description: Default error response
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/Status'
    /v1/incidents/{id}/hand-over:
        post:
            tags:
                - IncidentService
            description: HandOverIncident pages the infrastructure team and tells its channel.
            operationId: IncidentService_HandOverIncident
            parameters:
                - name: id
                  in: path
                  required: true
                  schema:
                    type: string
            requestBody:
                content:
                    application/json:
                        schema:
                            $ref: '#/components/schemas/HandOverIncidentRequest'
                required: true
            responses:
                "200":
                    description: OK
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/HandOverIncidentResponse'
                default:
                    description: Default error response
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/Status'
    /v1/incidents/{id}/redeliver:
        post:
            tags:
                - IncidentService
            description: |-
                RedeliverIncident sends the incident's failed deliveries again. After a rollback for
                 its endpoints, it also sends all else that ConfigService.RedeliverRevision would.
            operationId: IncidentService_RedeliverIncident
            parameters:
                - name: id
                  in: path
                  required: true
                  schema:
                    type: string
            requestBody:
                content:
                    application/json:
                        schema:
                            $ref: '#/components/schemas/RedeliverIncidentRequest'
                required: true
            responses:
                "200":
                    description: OK
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/RedeliverIncidentResponse'
                default:
                    description: Default error response
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/Status'
    /v1/incidents/{id}/resolve:
        post:
            tags:
                - IncidentService
            description: |-
                ResolveIncident is refused while the circuit is open or deliveries are overdue,
                 and for a storm while a member still fails, unless it retires the endpoint.
            operationId: IncidentService_ResolveIncident
            parameters:
                - name: id
                  in: path
                  required: true
                  schema:
                    type: string
            requestBody:
                content:
                    application/json:
                        schema:
                            $ref: '#/components/schemas/ResolveIncidentRequest'
                required: true
            responses:
                "200":
                    description: OK
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/ResolveIncidentResponse'
                default:
                    description: Default error response
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/Status'
    /v1/incidents/{id}/snooze:
        post:
            tags:
                - IncidentService
            description: SnoozeIncident postpones the next tier.
            operationId: IncidentService_SnoozeIncident
            parameters:
                - name: id
                  in: path
                  required: true
                  schema:
                    type: string
            requestBody:
                content:
                    application/json:
                        schema:
                            $ref: '#/components/schemas/SnoozeIncidentRequest'
                required: true
            responses:
                "200":
                    description: OK
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/SnoozeIncidentResponse'
                default:
                    description: Default error response
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/Status'
    /v1/key/finish-rotation:
        post:
            tags:
                - AdminService
            description: FinishKeyRotation makes the old key useless. From then on a process can start only with the new one.
            operationId: AdminService_FinishKeyRotation
            requestBody:
                content:
                    application/json:
                        schema:
                            $ref: '#/components/schemas/FinishKeyRotationRequest'
                required: true
            responses:
                "200":
                    description: OK
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/FinishKeyRotationResponse'
                default:
                    description: Default error response
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/Status'
    /v1/key/rotate:
        post:
            tags:
                - AdminService
            description: RotateKey seals the store's secrets under a new encryption key, which every running process takes up.
            operationId: AdminService_RotateKey
            requestBody:
                content:
                    application/json:
                        schema:
                            $ref: '#/components/schemas/RotateKeyRequest'
                required: true
            responses:
                "200":
                    description: OK
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/RotateKeyResponse'
                default:
                    description: Default error response
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/Status'
    /v1/overview:
        get:
            tags:
                - OverviewService
            description: GetOverview sums up how things stand now, and what happened in a period.
            operationId: OverviewService_GetOverview
            parameters:
                - name: endpoint
                  in: query
                  description: Only this endpoint, or only this team's.
                  schema:
                    type: string
                - name: team
                  in: query
                  schema:
                    type: string
                - name: since
                  in: query
                  description: The last 24 hours, if unset.
                  schema:
                    type: string
                    format: date-time
                - name: until
                  in: query
                  schema:
                    type: string
                    format: date-time
                - name: step
                  in: query
                  description: Whole minutes; 1h if unset. The period may have 1,000 steps.
                  schema:
                    pattern: ^-?(?:0|[1-9][0-9]{0,11})(?:\.[0-9]{1,9})?s$
                    type: string
                    description: Represents a a duration between -315,576,000,000s and 315,576,000,000s (around 10000 years). Precision is in nanoseconds. 1 nanosecond is represented as 0.000000001s
            responses:
                "200":
                    description: OK
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/GetOverviewResponse'
                default:
                    description: Default error response
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/Status'
    /v1/overview/endpoints:
        get:
            tags:
                - OverviewService
            description: ListWorstEndpoints returns the endpoints that most need attention, and counts the rest.
            operationId: OverviewService_ListWorstEndpoints
            parameters:
                - name: team
                  in: query
                  schema:
                    type: string
                - name: name_contains
                  in: query
                  description: Only those with this in their names, in any letter case.
                  schema:
                    type: string
            responses:
                "200":
                    description: OK
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/ListWorstEndpointsResponse'
                default:
                    description: Default error response
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/Status'
    /v1/portal-links:
        post:
            tags:
                - AdminService
            description: |-
                CreatePortalLink makes an address that signs one browser in to a tenant's pages, once.
                 Its session ends early if the caller's token is revoked.
            operationId: AdminService_CreatePortalLink
            requestBody:
                content:
                    application/json:
                        schema:
                            $ref: '#/components/schemas/CreatePortalLinkRequest'
                required: true
            responses:
                "200":
                    description: OK
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/CreatePortalLinkResponse'
                default:
                    description: Default error response
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/Status'
    /v1/postmortems:
        get:
            tags:
                - IncidentService
            operationId: IncidentService_ListPostMortems
            parameters:
                - name: include_submitted
                  in: query
                  schema:
                    type: boolean
            responses:
                "200":
                    description: OK
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/ListPostMortemsResponse'
                default:
                    description: Default error response
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/Status'
    /v1/postmortems/{incident_id}:
        post:
            tags:
                - IncidentService
            description: SubmitPostMortem records the finished document's link and ends the reminders.
            operationId: IncidentService_SubmitPostMortem
            parameters:
                - name: incident_id
                  in: path
                  required: true
                  schema:
                    type: string
            requestBody:
                content:
                    application/json:
                        schema:
                            $ref: '#/components/schemas/SubmitPostMortemRequest'
                required: true
            responses:
                "200":
                    description: OK
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/SubmitPostMortemResponse'
                default:
                    description: Default error response
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/Status'
    /v1/postmortems/{incident_id}/draft:
        get:
            tags:
                - IncidentService
            description: DraftPostMortem writes the document from the facts as they stand.
            operationId: IncidentService_DraftPostMortem
            parameters:
                - name: incident_id
                  in: path
                  required: true
                  schema:
                    type: string
            responses:
                "200":
                    description: OK
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/DraftPostMortemResponse'
                default:
                    description: Default error response
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/Status'
    /v1/redeliveries:
        post:
            tags:
                - DeliveryService
            description: Redeliver sends ended deliveries again, with the same IDs and a fresh budget.
            operationId: DeliveryService_Redeliver
            requestBody:
                content:
                    application/json:
                        schema:
                            $ref: '#/components/schemas/RedeliverRequest'
                required: true
            responses:
                "200":
                    description: OK
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/RedeliverResponse'
                default:
                    description: Default error response
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/Status'
    /v1/redeliveries/{id}:
        get:
            tags:
                - DeliveryService
            description: GetRedelivery returns a redelivery's progress.
            operationId: DeliveryService_GetRedelivery
            parameters:
                - name: id
                  in: path
                  required: true
                  schema:
                    type: string
            responses:
                "200":
                    description: OK
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/GetRedeliveryResponse'
                default:
                    description: Default error response
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/Status'
    /v1/redeliveries/{id}/cancel:
        post:
            tags:
                - DeliveryService
            description: CancelRedelivery stops a redelivery. Requests that are at their receivers are left to end, and no other is made.
            operationId: DeliveryService_CancelRedelivery
            parameters:
                - name: id
                  in: path
                  required: true
                  schema:
                    type: string
            requestBody:
                content:
                    application/json:
                        schema:
                            $ref: '#/components/schemas/CancelRedeliveryRequest'
                required: true
            responses:
                "200":
                    description: OK
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/CancelRedeliveryResponse'
                default:
                    description: Default error response
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/Status'
    /v1/report:
        get:
            tags:
                - DeliveryService
            description: GetReport returns SLA attainment per endpoint and priority, and the success rate and latency.
            operationId: DeliveryService_GetReport
            parameters:
                - name: since
                  in: query
                  description: 24 hours before until, if unset. The period is widened to whole minutes.
                  schema:
                    type: string
                    format: date-time
                - name: until
                  in: query
                  description: Now, if unset.
                  schema:
                    type: string
                    format: date-time
                - name: endpoint
                  in: query
                  schema:
                    type: string
                - name: tenant
                  in: query
                  schema:
                    type: string
                - name: team
                  in: query
                  description: The endpoints that this team has now.
                  schema:
                    type: string
                - name: step
                  in: query
                  description: 'Asks for steps of this length: whole minutes, and at most 1,000 in the period.'
                  schema:
                    pattern: ^-?(?:0|[1-9][0-9]{0,11})(?:\.[0-9]{1,9})?s$
                    type: string
                    description: Represents a a duration between -315,576,000,000s and 315,576,000,000s (around 10000 years). Precision is in nanoseconds. 1 nanosecond is represented as 0.000000001s
                - name: by_event
                  in: query
                  description: Asks for events. It reads each of the period's deliveries, so it is slower.
                  schema:
                    type: boolean
            responses:
                "200":
                    description: OK
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/GetReportResponse'
                default:
                    description: Default error response
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/Status'
    /v1/sessions/end:
        post:
            tags:
                - AdminService
            description: EndSessions signs a person out of every browser, and of `hookgov login`.
            operationId: AdminService_EndSessions
            requestBody:
                content:
                    application/json:
                        schema:
                            $ref: '#/components/schemas/EndSessionsRequest'
                required: true
            responses:
                "200":
                    description: OK
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/EndSessionsResponse'
                default:
                    description: Default error response
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/Status'
    /v1/teams:
        get:
            tags:
                - ConfigService
            description: ListTeams names those of the live revision.
            operationId: ConfigService_ListTeams
            responses:
                "200":
                    description: OK
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/ListTeamsResponse'
                default:
                    description: Default error response
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/Status'
    /v1/tokens:
        get:
            tags:
                - AdminService
            operationId: AdminService_ListTokens
            responses:
                "200":
                    description: OK
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/ListTokensResponse'
                default:
                    description: Default error response
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/Status'
        post:
            tags:
                - AdminService
            description: |-
                CreateToken makes a bearer token. From the first one on, every call needs
                 one, so the first must be an operator's that is bound to no tenant.
            operationId: AdminService_CreateToken
            requestBody:
                content:
                    application/json:
                        schema:
                            $ref: '#/components/schemas/CreateTokenRequest'
                required: true
            responses:
                "200":
                    description: OK
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/CreateTokenResponse'
                default:
                    description: Default error response
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/Status'
    /v1/tokens/{name}:
        delete:
            tags:
                - AdminService
            description: RevokeToken is refused if it would leave no operator's token that lasts as long.
            operationId: AdminService_RevokeToken
            parameters:
                - name: name
                  in: path
                  required: true
                  schema:
                    type: string
            responses:
                "200":
                    description: OK
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/RevokeTokenResponse'
                default:
                    description: Default error response
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/Status'
    /v1/transform-preview:
        get:
            tags:
                - ConfigService
            description: PreviewTransform shows what one makes of the event types' examples. It sends and changes nothing.
            operationId: ConfigService_PreviewTransform
            parameters:
                - name: transform
                  in: query
                  description: As an endpoint's.
                  schema:
                    type: string
                - name: events
                  in: query
                  schema:
                    type: array
                    items:
                        type: string
                - name: endpoint
                  in: query
                  description: 'Whose profile applies: this endpoint''s, or else that of a new one of this tenant''s.'
                  schema:
                    type: string
                - name: tenant
                  in: query
                  schema:
                    type: string
            responses:
                "200":
                    description: OK
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/PreviewTransformResponse'
                default:
                    description: Default error response
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/Status'
    /v1/transforms:
        get:
            tags:
                - ConfigService
            description: ListTransforms returns those that an endpoint may choose, the policy's own first.
            operationId: ConfigService_ListTransforms
            responses:
                "200":
                    description: OK
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/ListTransformsResponse'
                default:
                    description: Default error response
                    content:
                        application/json:
                            schema:
                                $ref: '#/components/schemas/Status'
components:
    schemas:
        AcknowledgeIncidentRequest:
            type: object
            properties:
                id:
                    type: string
                note:
                    type: string
        AcknowledgeIncidentResponse:
            type: object
            properties:
                incident:
                    $ref: '#/components/schemas/Incident'
                outcome:
                    type: string
                    description: What came of it, in a sentence.
        ApplyConfigRequest:
            type: object
            properties:
                document:
                    type: string
                    description: |-
                        The policy file with its defaults and secrets filled in, as JSON: what
                         `hookgov config apply` sends.
        ApplyConfigResponse:
            type: object
            properties:
                revision:
                    allOf:
                        - $ref: '#/components/schemas/Revision'
                    description: The live revision.
                changed:
                    type: boolean
        Attempt:
            type: object
            properties:
                round:
                    type: integer
                    format: int32
                number:
                    type: integer
                    description: |-
                        Its place in the round's budget. A probe or an interrupted attempt spends
                         nothing, and shares its number with the attempt after it.
                    format: int32
                probe:
                    type: boolean
                started_at:
                    type: string
                    format: date-time
                duration:
                    pattern: ^-?(?:0|[1-9][0-9]{0,11})(?:\.[0-9]{1,9})?s$
                    type: string
                result:
                    type: string
                    description: '"success", or the kind of failure, such as "server_error" or "connect_timeout".'
                status_code:
                    type: integer
                    description: 0 if no response began.
                    format: int32
                detail:
                    type: string
                response:
                    type: string
                    description: The start of the response's body.
                truncated:
                    type: boolean
                    description: The body was longer than the 64 KiB that are read.
                sequence:
                    type: integer
                    description: Its place among the requests of all rounds, from 1.
                    format: int32
            description: Attempt is one request to the receiver.
        AuditChange:
            type: object
            properties:
                field:
                    type: string
                old:
                    type: string
                new:
                    type: string
            description: AuditChange is one field's. A value that is empty was not set, and a secret is masked.
        AuditEntry:
            type: object
            properties:
                at:
                    type: string
                    format: date-time
                actor:
                    type: string
                    description: To a tenant, anyone but its own people is "staff", and has no address and no values.
                action:
                    type: string
                id:
                    type: string
                from:
                    type: string
                    description: The actor's IP address, if the act came in a request.
                subject_kind:
                    type: string
                    description: 'What it was done to: endpoint, delivery, payload, redelivery, incident, revision, token, session, key or workflow. May be empty.'
                subject:
                    type: string
                    description: That thing's name or ID.
                endpoint:
                    type: string
                tenant:
                    type: string
                changes:
                    type: array
                    items:
                        $ref: '#/components/schemas/AuditChange'
        BackfillRequest:
            type: object
            properties:
                endpoint:
                    type: string
                since:
                    type: string
                    description: Events accepted at or after this time.
                    format: date-time
                until:
                    type: string
                    description: Events accepted before this time; now, if unset.
                    format: date-time
                dry_run:
                    type: boolean
                    description: Only count them.
                page_token:
                    type: string
        BackfillResponse:
            type: object
            properties:
                queued:
                    type: integer
                    format: int32
                already_had:
                    type: integer
                    description: The endpoint has, or had, a delivery of these.
                    format: int32
                payload_gone:
                    type: integer
                    description: These were erased, are past payload_retention, or went nowhere and were not kept.
                    format: int32
                filter_failed:
                    type: integer
                    description: The endpoint's filter gave neither true nor false for these.
                    format: int32
                next_page_token:
                    type: string
            description: BackfillResponse counts the events that this call went through.
        BasicAuth:
            type: object
            properties:
                username:
                    type: string
                password:
                    type: string
        CancelDeliveryRequest:
            type: object
            properties:
                id:
                    type: string
                    description: One delivery. Give this or the filter.
                filter:
                    allOf:
                        - $ref: '#/components/schemas/DeliveryFilter'
                    description: |-
                        The pending ones that match, the oldest first and up to 5,000 in one call.
                         To cancel all, set the status to pending and nothing else.
                dry_run:
                    type: boolean
                    description: 'With a filter: only count them.'
        CancelDeliveryResponse:
            type: object
            properties:
                delivery:
                    allOf:
                        - $ref: '#/components/schemas/Delivery'
                    description: Set for an ID.
                canceled:
                    type: integer
                    description: Set for a filter. Call again until none remain.
                    format: int32
                remaining:
                    type: integer
                    format: int32
        CancelRedeliveryRequest:
            type: object
            properties:
                id:
                    type: string
        CancelRedeliveryResponse:
            type: object
            properties:
                redelivery:
                    $ref: '#/components/schemas/Redelivery'
        Check:
            type: object
            properties:
                name:
                    type: string
                status:
                    enum:
                        - CHECK_STATUS_UNSPECIFIED
                        - CHECK_STATUS_OK
                        - CHECK_STATUS_OFF
                        - CHECK_STATUS_FAILED
                        - CHECK_STATUS_WARNING
                    type: string
                    format: enum
                detail:
                    type: string
                mend:
                    type: string
        Circuit:
            type: object
            properties:
                endpoint:
                    type: string
                state:
                    enum:
                        - CIRCUIT_STATE_UNSPECIFIED
                        - CIRCUIT_STATE_CLOSED
                        - CIRCUIT_STATE_OPEN
                        - CIRCUIT_STATE_HALF_OPEN
                    type: string
                    format: enum
                forced:
                    type: boolean
                failures:
                    type: integer
                    description: Failures in a row.
                    format: int32
                probe_at:
                    type: string
                    description: When a tripped circuit turns half-open.
                    format: date-time
                last_success_at:
                    type: string
                    format: date-time
        ControlEndpointsRequest:
            type: object
            properties:
                control:
                    enum:
                        - ENDPOINT_CONTROL_UNSPECIFIED
                        - ENDPOINT_CONTROL_PAUSE
                        - ENDPOINT_CONTROL_RESUME
                        - ENDPOINT_CONTROL_MAINTAIN
                        - ENDPOINT_CONTROL_END_MAINTENANCE
                        - ENDPOINT_CONTROL_ENABLE
                    type: string
                    format: enum
                tenant:
                    type: string
                    description: Give at least one. An endpoint must match all that are given. A storm's are its members'.
                team:
                    type: string
                incident_id:
                    type: string
                dry_run:
                    type: boolean
                    description: Only say what it would do.
                reason:
                    type: string
                    description: As in PauseEndpointRequest.
                from:
                    type: string
                    description: As in MaintainEndpointRequest.
                    format: date-time
                until:
                    type: string
                    format: date-time
                duration:
                    pattern: ^-?(?:0|[1-9][0-9]{0,11})(?:\.[0-9]{1,9})?s$
                    type: string
        ControlEndpointsResponse:
            type: object
            properties:
                changed:
                    type: array
                    items:
                        type: string
                    description: By name.
                unchanged:
                    type: integer
                    description: Those that stood so already.
                    format: int32
                skipped:
                    type: array
                    items:
                        $ref: '#/components/schemas/SkippedEndpoint'
        CreateEndpointRequest:
            type: object
            properties:
                endpoint:
                    $ref: '#/components/schemas/Endpoint'
                secret:
                    type: string
                    description: Generated if empty.
                own_url:
                    type: boolean
                    description: |-
                        Vouches for the URLs of a tenant's endpoint, so that they may reach the ranges of --allow-own-network.
                         Never set it for a URL that a customer has typed. A tenant's token cannot set it.
        CreateEndpointResponse:
            type: object
            properties:
                endpoint:
                    $ref: '#/components/schemas/Endpoint'
                secret:
                    type: string
                    description: The generated secret, shown this once.
                warning:
                    type: string
                    description: Set if nothing can be sent to its URL, or that would take nothing. It says why.
        CreatePortalLinkRequest:
            type: object
            properties:
                tenant:
                    type: string
                    description: A token that is bound to a tenant may leave it out.
                ttl:
                    pattern: ^-?(?:0|[1-9][0-9]{0,11})(?:\.[0-9]{1,9})?s$
                    type: string
                    description: The link and its session both end after this, from 1s to 24h. If unset, the link lasts 10m and the session 12h.
                read_only:
                    type: boolean
                    description: The session can look, and change nothing.
                user:
                    type: string
                    description: Who it is for, as the audit log should name them. At most 100 bytes.
                page:
                    type: string
                    description: The page that it opens, such as "deliveries?status=failed" or "endpoints/acme.crm". The endpoints, if unset.
                return_url:
                    type: string
                    description: The page of your own app to which an ended session, and the tenant's mails, lead. Its origin must be in `portal.origins`.
        CreatePortalLinkResponse:
            type: object
            properties:
                url:
                    type: string
                expires_at:
                    type: string
                    description: When the link stops working, if it has not been used.
                    format: date-time
                warning:
                    type: string
                    description: 'For the operator, and not the customer: what the link opens that may not be meant.'
        CreateTokenRequest:
            type: object
            properties:
                name:
                    type: string
                role:
                    enum:
                        - ROLE_UNSPECIFIED
                        - ROLE_PRODUCER
                        - ROLE_VIEWER
                        - ROLE_OPERATOR
                        - ROLE_RESPONDER
                        - ROLE_PORTAL
                    type: string
                    format: enum
                tenant:
                    type: string
                ttl:
                    pattern: ^-?(?:0|[1-9][0-9]{0,11})(?:\.[0-9]{1,9})?s$
                    type: string
                    description: How long it lasts, from 1s to 10 years; until it is revoked, if unset.
                teams:
                    type: array
                    items:
                        type: string
                    description: 'For a responder: it acts only on these teams'' endpoints and incidents.'
                no_payloads:
                    type: boolean
                    description: 'For a viewer or a responder: it reads no payload, and no receiver''s answer.'
                no_send:
                    type: boolean
                    description: 'For an operator that is bound to a tenant: it sends no event.'
        CreateTokenResponse:
            type: object
            properties:
                token:
                    $ref: '#/components/schemas/Token'
                secret:
                    type: string
                    description: Shown this once; only its hash is stored.
                warning:
                    type: string
                    description: A risk that comes with this token, and its mend; mostly empty.
        Damage:
            type: object
            properties:
                failed:
                    type: integer
                    description: Deliveries that failed under it, at the endpoints whose requests or rules it changed, or that it removed.
                    format: int32
                missed:
                    type: integer
                    description: Events that it kept from an endpoint, once for each such endpoint.
                    format: int32
                more_missed:
                    type: boolean
                    description: There were too many events to count them all. A redelivery looks at every one.
                endpoints:
                    type: array
                    items:
                        type: string
            description: Damage is what a revision has broken, and can still be sent.
        DeleteEndpointResponse:
            type: object
            properties: {}
        Delivery:
            type: object
            properties:
                id:
                    type: string
                endpoint:
                    type: string
                status:
                    enum:
                        - DELIVERY_STATUS_UNSPECIFIED
                        - DELIVERY_STATUS_PENDING
                        - DELIVERY_STATUS_DELIVERED
                        - DELIVERY_STATUS_FAILED
                        - DELIVERY_STATUS_CANCELED
                    type: string
                    format: enum
                sla_breached:
                    type: boolean
                attempts:
                    type: array
                    items:
                        $ref: '#/components/schemas/Attempt'
                    description: The oldest first; the latest 1,000 where a long outage has left more.
                event:
                    type: string
                priority:
                    enum:
                        - PRIORITY_UNSPECIFIED
                        - PRIORITY_CRITICAL
                        - PRIORITY_HIGH
                        - PRIORITY_NORMAL
                        - PRIORITY_LOW
                    type: string
                    format: enum
                tenant:
                    type: string
                reason:
                    type: string
                    description: Why it failed or was canceled.
                round:
                    type: integer
                    description: 1, and one more for each redelivery.
                    format: int32
                attempts_spent:
                    type: integer
                    description: This round's attempts that count against its budget.
                    format: int32
                accepted_at:
                    type: string
                    format: date-time
                deadline:
                    type: string
                    format: date-time
                finished_at:
                    type: string
                    format: date-time
                next_attempt_at:
                    type: string
                    description: Set while it waits out a retry.
                    format: date-time
                workflow_url:
                    type: string
                    description: |-
                        Its page in the Temporal web UI, where that is known. It is empty while the round has no
                         workflow: it is still queued, or its endpoint has `workflow: on_failure` and it has neither
                         ended failed nor had a wait of over 10s.
                history_expired:
                    type: boolean
                    description: It had a workflow, which is past Temporal's retention. All else here still stands.
                ordering_key:
                    type: string
                    description: Those of its event.
                refs:
                    type: object
                    additionalProperties:
                        type: string
                more_attempts:
                    type: boolean
                    description: It may have had attempts before the first that is listed.
                last_result:
                    type: string
                    description: Those of its latest attempt, if it has had one.
                last_status_code:
                    type: integer
                    format: int32
                endpoint_gone:
                    type: boolean
                    description: Its endpoint has been deleted or given to another tenant, whatever has that name now.
                may_be_resent:
                    type: boolean
                    description: It has failed, and auto_redeliver may yet send it again.
            description: Delivery is one event on its way to one endpoint.
        DeliveryFilter:
            type: object
            properties:
                endpoint:
                    type: string
                    description: The one that has this name now, or had it last.
                tenant:
                    type: string
                status:
                    enum:
                        - DELIVERY_STATUS_UNSPECIFIED
                        - DELIVERY_STATUS_PENDING
                        - DELIVERY_STATUS_DELIVERED
                        - DELIVERY_STATUS_FAILED
                        - DELIVERY_STATUS_CANCELED
                    type: string
                    format: enum
                priority:
                    enum:
                        - PRIORITY_UNSPECIFIED
                        - PRIORITY_CRITICAL
                        - PRIORITY_HIGH
                        - PRIORITY_NORMAL
                        - PRIORITY_LOW
                    type: string
                    format: enum
                event:
                    type: string
                    description: An exact name, "prefix.*" or "*".
                breached:
                    type: boolean
                since:
                    type: string
                    description: Accepted at or after this time.
                    format: date-time
                until:
                    type: string
                    description: Accepted before this time.
                    format: date-time
                incident_id:
                    type: string
                    description: Hit by this incident.
                team:
                    type: string
                    description: To the endpoints that this team has now.
                refs:
                    type: array
                    items:
                        type: string
                    description: Each is name=value, such as "order=1234". The event must have all of them. One may be a value alone, under any name.
                retrying:
                    type: boolean
                    description: Pending, and has had a request fail in this round.
                redelivery_id:
                    type: string
                    description: Pending, in a round that this redelivery opened.
                transform_failed:
                    type: boolean
                    description: Failed, since its endpoint's transform did.
            description: DeliveryFilter selects deliveries. An unset field selects all.
        DeliverySample:
            type: object
            properties:
                total:
                    type: integer
                    format: int32
                newest:
                    type: array
                    items:
                        $ref: '#/components/schemas/Delivery'
                    description: Up to 4, with their attempts.
        DiffConfigRequest:
            type: object
            properties:
                document:
                    type: string
                    description: As in ApplyConfigRequest.
        DiffConfigResponse:
            type: object
            properties:
                live_revision:
                    type: string
                diff:
                    type: string
                    description: Empty where there is no drift.
        DraftPostMortemResponse:
            type: object
            properties:
                markdown:
                    type: string
        DrillMailRequest:
            type: object
            properties:
                to:
                    type: string
                    description: One e-mail address.
        DrillMailResponse:
            type: object
            properties:
                failure:
                    type: string
                    description: Why the mail server did not take it, and the mend; empty if it did.
        EnableEndpointRequest:
            type: object
            properties:
                name:
                    type: string
        EnableEndpointResponse:
            type: object
            properties:
                endpoint:
                    $ref: '#/components/schemas/Endpoint'
                failed:
                    type: integer
                    description: How many of its deliveries stand failed.
                    format: int32
        EndMaintenanceResponse:
            type: object
            properties:
                endpoint:
                    $ref: '#/components/schemas/Endpoint'
        EndSessionsRequest:
            type: object
            properties:
                person:
                    type: string
                    description: As the audit log names them or, with a tenant, the `user` of their portal links. With a tenant it may be left out, for all of its.
                tenant:
                    type: string
        EndSessionsResponse:
            type: object
            properties:
                ended:
                    type: integer
                    description: The sessions that were open, and the portal links that were unused.
                    format: int32
        Endpoint:
            type: object
            properties:
                name:
                    type: string
                tenant:
                    type: string
                description:
                    type: string
                url:
                    type: string
                events:
                    type: array
                    items:
                        type: string
                    description: Exact names, "prefix.*" or "*". Empty means "*".
                headers:
                    type: object
                    additionalProperties:
                        type: string
                basic_auth:
                    $ref: '#/components/schemas/BasicAuth'
                tls:
                    $ref: '#/components/schemas/Tls'
                verify_response:
                    type: boolean
                auto_redeliver:
                    type: boolean
                    description: Unset leaves it to the profile.
                max_in_flight:
                    type: integer
                    description: 20 if unset.
                    format: int32
                rate_limit:
                    type: number
                    description: Requests a second; 0 is no limit.
                    format: double
                attempts:
                    type: object
                    additionalProperties:
                        type: integer
                        format: int32
                    description: 'Budgets by priority: "critical", "high", "normal", "low".'
                max_tier:
                    type: integer
                    description: 1 to 3; 3 if unset.
                    format: int32
                team:
                    type: string
                    description: One of the policy's teams, and one of its profiles. A tenant's token can set neither.
                profile:
                    type: string
                contacts:
                    type: array
                    items:
                        type: string
                    description: Up to 5 e-mail addresses, which are told when it fails.
                workflow:
                    type: string
                    description: |-
                        "always", or "on_failure" for a workflow only at a long wait or a failure for good. Empty leaves it to the profile.
                         A tenant's token cannot set it.
                filter:
                    type: string
                    description: A CEL expression over `event` and `payload`, which an event must also pass. At most 2,000 bytes.
                body:
                    type: string
                    description: '"envelope", "payload", "standard" or "cloudevents". Empty leaves it to the profile.'
                svix_headers:
                    type: boolean
                    description: Also send svix-id, svix-timestamp and svix-signature. Unset leaves it to the profile.
                oauth2:
                    $ref: '#/components/schemas/OAuth2'
                success_statuses:
                    type: array
                    items:
                        type: integer
                        format: int32
                    description: Statuses from 300 to 499 that count as a 2xx does, such as 302. Not 401, 403, 410 or 429.
                transform:
                    type: string
                    description: One of ConfigService.ListTransforms, or "none". Empty leaves it to the profile.
                paused:
                    type: boolean
                    description: A request that gives it pauses the endpoint, or resumes it.
                pause_reason:
                    type: string
                    description: A tenant's token is not shown an operator's reason.
                owner:
                    readOnly: true
                    enum:
                        - ENDPOINT_OWNER_UNSPECIFIED
                        - ENDPOINT_OWNER_FILE
                        - ENDPOINT_OWNER_API
                    type: string
                    description: The rest is set by hookgov. A request may send it back, and cannot change it.
                    format: enum
                rotating:
                    readOnly: true
                    type: boolean
                    description: A previous secret still signs.
                overlap_ends_at:
                    type: string
                    format: date-time
                disabled_at:
                    readOnly: true
                    type: string
                    description: Set while it is disabled.
                    format: date-time
                disables_at:
                    readOnly: true
                    type: string
                    description: When it will be disabled, unless it has a success first.
                    format: date-time
                maintenance_from:
                    readOnly: true
                    type: string
                    description: Set while a maintenance window is under way or to come.
                    format: date-time
                maintenance_until:
                    readOnly: true
                    type: string
                    format: date-time
                failing_since:
                    readOnly: true
                    type: string
                    description: Set from a failed request until the next success.
                    format: date-time
                last_success_at:
                    readOnly: true
                    type: string
                    format: date-time
                held_by_operator:
                    readOnly: true
                    type: boolean
                    description: It has a pause or a forced circuit that the caller, being a tenant's, cannot end.
                gone:
                    readOnly: true
                    type: boolean
                    description: It paused itself, by answering 410 Gone.
                circuit_forced:
                    readOnly: true
                    type: boolean
                state:
                    readOnly: true
                    enum:
                        - ENDPOINT_STATE_UNSPECIFIED
                        - ENDPOINT_STATE_ACTIVE
                        - ENDPOINT_STATE_FAILING
                        - ENDPOINT_STATE_CIRCUIT_HALF_OPEN
                        - ENDPOINT_STATE_CIRCUIT_OPEN
                        - ENDPOINT_STATE_MAINTENANCE
                        - ENDPOINT_STATE_CIRCUIT_FORCED
                        - ENDPOINT_STATE_PAUSED
                        - ENDPOINT_STATE_DISABLED
                    type: string
                    format: enum
                signatures:
                    readOnly: true
                    type: array
                    items:
                        $ref: '#/components/schemas/SignatureScheme'
                    description: The schemes that sign its requests.
                id_header:
                    readOnly: true
                    type: string
                    description: Its profile's further header for the delivery's ID, if that has one.
                transform_in_force:
                    readOnly: true
                    type: string
                    description: The transform that its requests go through, its own or its profile's.
            description: |-
                Endpoint is a receiver. Replies mask header values, the password, the client
                 key and secret, and the values in the URLs' queries as "********".
        EndpointCount:
            type: object
            properties:
                count:
                    type: integer
                    format: int32
                first:
                    type: string
                    description: By name.
                last:
                    type: string
        EndpointHealth:
            type: object
            properties:
                last_result:
                    type: string
                    description: 'Those of its last failed request, while it is failing: see Attempt.'
                last_status_code:
                    type: integer
                    format: int32
                waiting:
                    type: integer
                    description: Its deliveries that are pending, and those that stand failed.
                    format: int32
                failed:
                    type: integer
                    format: int32
                next_attempt_at:
                    type: string
                    description: The soonest that a request goes to it by itself. Unset if none is coming.
                    format: date-time
                disable_after:
                    pattern: ^-?(?:0|[1-9][0-9]{0,11})(?:\.[0-9]{1,9})?s$
                    type: string
                    description: How long it may fail before it is disabled. Unset if it never is.
                waits_at_most:
                    pattern: ^-?(?:0|[1-9][0-9]{0,11})(?:\.[0-9]{1,9})?s$
                    type: string
                    description: How long a delivery may wait, as in a pause, before it fails.
                last_detail:
                    type: string
                    description: The detail of that last failed request.
                auto_redeliver:
                    type: boolean
                    description: It has auto_redeliver, its own or its profile's.
                address_refused:
                    type: boolean
                    description: Its URL leads to a private address, to which nothing is sent.
                suggested_transform:
                    type: string
                    description: The built-in transform that its URL calls for, if it has none.
                failing_events:
                    type: array
                    items:
                        type: string
                    description: The event types that it fails while it takes others.
                warnings:
                    type: array
                    items:
                        $ref: '#/components/schemas/Warning'
        EndpointRanking:
            type: object
            properties:
                worst:
                    type: array
                    items:
                        $ref: '#/components/schemas/RankedEndpoint'
                    description: Our own troubled ones, then customers', then the rest.
                total:
                    type: integer
                    format: int32
                troubled:
                    type: integer
                    description: Those that are not active or have an open incident, and the customers' among them.
                    format: int32
                troubled_customers:
                    type: integer
                    format: int32
                warnings:
                    type: array
                    items:
                        $ref: '#/components/schemas/Warning'
                    description: The first 10 that stand, by endpoint. Those for a customer count only where its endpoint was asked for.
                warnings_total:
                    type: integer
                    format: int32
        EraseRequest:
            type: object
            properties:
                ref:
                    type: string
                    description: The events with this ref, as name=value. Give this, the tenant, or both.
                tenant:
                    type: string
                dry_run:
                    type: boolean
                    description: Only count them.
                page_token:
                    type: string
        EraseResponse:
            type: object
            properties:
                events:
                    type: integer
                    format: int32
                deliveries:
                    type: integer
                    format: int32
                canceled:
                    type: integer
                    description: Those of the deliveries that were pending.
                    format: int32
                next_page_token:
                    type: string
                already_erased:
                    type: integer
                    description: The stored events with that ref which had been erased before. Only the first page has it.
                    format: int32
            description: EraseResponse counts what this call went through.
        EscalateIncidentRequest:
            type: object
            properties:
                id:
                    type: string
                note:
                    type: string
                from_tier:
                    type: integer
                    description: Refuse unless it is at this tier, so that a repeat goes no further.
                    format: int32
        EscalateIncidentResponse:
            type: object
            properties:
                incident:
                    $ref: '#/components/schemas/Incident'
                outcome:
                    type: string
        EventType:
            type: object
            properties:
                name:
                    type: string
                description:
                    type: string
                example:
                    type: string
                    description: A payload, as JSON text. It may be empty.
                schema:
                    type: string
                    description: The JSON Schema that its payloads must pass, as JSON text. It may be empty.
                hidden:
                    type: boolean
                    description: Customers are not shown it.
                team:
                    type: string
                    description: Its owner, and how long it may go silent. A tenant is shown neither.
                expect_every:
                    pattern: ^-?(?:0|[1-9][0-9]{0,11})(?:\.[0-9]{1,9})?s$
                    type: string
        EventTypeRow:
            type: object
            properties:
                event:
                    type: string
                figures:
                    $ref: '#/components/schemas/Figures'
        ExportEndpointsRequest:
            type: object
            properties:
                tenant:
                    type: string
                page_size:
                    type: integer
                    description: 50 if unset; at most 1,000.
                    format: int32
                page_token:
                    type: string
        ExportEndpointsResponse:
            type: object
            properties:
                endpoints:
                    type: array
                    items:
                        $ref: '#/components/schemas/PortableEndpoint'
                next_page_token:
                    type: string
        FailureOverview:
            type: object
            properties:
                failed:
                    allOf:
                        - $ref: '#/components/schemas/DeliverySample'
                    description: Accepted in the period.
                delivered_breached:
                    $ref: '#/components/schemas/DeliverySample'
                retrying:
                    allOf:
                        - $ref: '#/components/schemas/DeliverySample'
                    description: 'Pending now: after a failed request, and in breach.'
                pending_breached:
                    $ref: '#/components/schemas/DeliverySample'
                failed_total:
                    type: integer
                    description: All that stand failed, whenever they were accepted.
                    format: int32
        Figures:
            type: object
            properties:
                delivered:
                    type: string
                failed:
                    type: string
                canceled:
                    type: string
                success_rate:
                    type: number
                    description: delivered / (delivered + failed); unset where both are 0.
                    format: double
                timed:
                    type: string
                    description: Those that arrived for the first time. The latencies are theirs, from acceptance to the 2xx.
                mean_latency:
                    pattern: ^-?(?:0|[1-9][0-9]{0,11})(?:\.[0-9]{1,9})?s$
                    type: string
                max_latency:
                    pattern: ^-?(?:0|[1-9][0-9]{0,11})(?:\.[0-9]{1,9})?s$
                    type: string
            description: Figures count each delivery once, by its latest end, however often it was sent again.
        Finding:
            type: object
            properties:
                headline:
                    type: string
                evidence:
                    type: array
                    items:
                        type: string
                next_step:
                    type: string
                suspect_revision:
                    type: string
                    description: The revision of the policy file that it would have rolled back, or 0.
            description: Finding is one diagnosis.
        FinishKeyRotationRequest:
            type: object
            properties: {}
        FinishKeyRotationResponse:
            type: object
            properties: {}
        FinishRotationRequest:
            type: object
            properties:
                name:
                    type: string
        FinishRotationResponse:
            type: object
            properties:
                endpoint:
                    $ref: '#/components/schemas/Endpoint'
        ForceOpenCircuitRequest:
            type: object
            properties:
                endpoint:
                    type: string
        ForceOpenCircuitResponse:
            type: object
            properties:
                circuit:
                    $ref: '#/components/schemas/Circuit'
        GetDeliveryResponse:
            type: object
            properties:
                delivery:
                    $ref: '#/components/schemas/Delivery'
                payload:
                    type: string
                payload_gone:
                    type: boolean
                    description: Set with either of those, if the payload was erased or is past payload_retention.
                request:
                    allOf:
                        - $ref: '#/components/schemas/HttpRequest'
                    description: |-
                        Set with include_request. Without a record of the attempt's, it is the one that would be sent now,
                         and is unset if the endpoint or the payload is gone.
        GetEndpointResponse:
            type: object
            properties:
                endpoint:
                    $ref: '#/components/schemas/Endpoint'
                health:
                    $ref: '#/components/schemas/EndpointHealth'
        GetIncidentResponse:
            type: object
            properties:
                incident:
                    $ref: '#/components/schemas/Incident'
                timeline:
                    type: array
                    items:
                        $ref: '#/components/schemas/TimelineEntry'
                diagnosis:
                    type: array
                    items:
                        $ref: '#/components/schemas/Finding'
                    description: The likeliest first.
                members:
                    type: array
                    items:
                        $ref: '#/components/schemas/Incident'
                    description: A storm's incidents.
                dashboard_url:
                    type: string
                workflow_url:
                    type: string
                url:
                    type: string
                    description: Its page in the web app.
                actions:
                    type: array
                    items:
                        type: string
                    description: 'Those that make sense now, of: acknowledge, snooze, escalate, handover, redeliver, resolve.'
                rolled_back_revision:
                    type: string
                    description: The revision that was last rolled back for its endpoints, or 0.
                runbook_url:
                    type: string
                    description: Its team's.
                earlier_incidents:
                    type: integer
                    description: How many other incidents its endpoint, or its type, had in the 7 days before it.
                    format: int32
        GetOverviewResponse:
            type: object
            properties:
                priorities:
                    type: array
                    items:
                        $ref: '#/components/schemas/PriorityBacklog'
                    description: The highest first.
                steps:
                    type: array
                    items:
                        $ref: '#/components/schemas/OutcomeStep'
                    description: The oldest first, leaving out those in which nothing was decided.
                incidents:
                    $ref: '#/components/schemas/IncidentOverview'
                endpoints:
                    allOf:
                        - $ref: '#/components/schemas/EndpointRanking'
                    description: The worst 10.
                failures:
                    $ref: '#/components/schemas/FailureOverview'
                retention:
                    pattern: ^-?(?:0|[1-9][0-9]{0,11})(?:\.[0-9]{1,9})?s$
                    type: string
                    description: How long the log is kept.
                unsent_since:
                    type: string
                    description: When the oldest unsent notification was due, whichever endpoint it is about.
                    format: date-time
        GetRedeliveryResponse:
            type: object
            properties:
                redelivery:
                    $ref: '#/components/schemas/Redelivery'
        GetReportResponse:
            type: object
            properties:
                rows:
                    type: array
                    items:
                        $ref: '#/components/schemas/ReportRow'
                since:
                    type: string
                    format: date-time
                until:
                    type: string
                    format: date-time
                maintenance:
                    type: array
                    items:
                        $ref: '#/components/schemas/MaintenanceRow'
                total:
                    $ref: '#/components/schemas/Figures'
                steps:
                    type: array
                    items:
                        $ref: '#/components/schemas/ReportStep'
                    description: The oldest first, leaving out those in which nothing ended. Steps are counted from 1970.
                events:
                    type: array
                    items:
                        $ref: '#/components/schemas/EventTypeRow'
                    description: By name, of the deliveries that were accepted in the period.
                failed_total:
                    type: string
                    description: All that stand failed, in the period or outside it.
        GoogleProtobufAny:
            type: object
            properties:
                '@type':
                    type: string
                    description: The type of the serialized message.
            additionalProperties: true
            description: Contains an arbitrary serialized message along with a @type that describes the type of the serialized message.
        HandOverIncidentRequest:
            type: object
            properties:
                id:
                    type: string
                note:
                    type: string
        HandOverIncidentResponse:
            type: object
            properties:
                incident:
                    $ref: '#/components/schemas/Incident'
                outcome:
                    type: string
        HttpRequest:
            type: object
            properties:
                url:
                    type: string
                headers:
                    type: object
                    additionalProperties:
                        type: string
                body:
                    type: string
                    description: Empty if the payload is gone, or its transform fails on it.
                settings_changed_at:
                    type: string
                    description: When the endpoint's settings last changed, unless attempt is set.
                    format: date-time
                attempt:
                    type: integer
                    description: The sequence of the attempt that sent it so. If it is unset, this is what would be sent now.
                    format: int32
                method:
                    type: string
            description: |-
                HttpRequest is what a receiver is sent, less hookgov's own User-Agent and the headers of HTTP itself and of a trace.
                 Credentials and signatures are masked.
        ImportEndpointsRequest:
            type: object
            properties:
                endpoints:
                    type: array
                    items:
                        $ref: '#/components/schemas/PortableEndpoint'
                update:
                    type: boolean
                    description: Replace an endpoint that exists with other settings, which is otherwise a problem.
                dry_run:
                    type: boolean
                    description: Only check them, and count.
                own_urls:
                    type: boolean
                    description: Let the new URLs of tenants' endpoints reach the ranges of --allow-own-network.
        ImportEndpointsResponse:
            type: object
            properties:
                created:
                    type: integer
                    format: int32
                updated:
                    type: integer
                    format: int32
                unchanged:
                    type: integer
                    format: int32
                problems:
                    type: array
                    items:
                        $ref: '#/components/schemas/ImportProblem'
                changes:
                    type: array
                    items:
                        type: string
                    description: A line for each thing that an update changes or declines to change, with secrets masked.
        ImportProblem:
            type: object
            properties:
                index:
                    type: integer
                    description: Its place in the request, from 0.
                    format: int32
                message:
                    type: string
        Incident:
            type: object
            properties:
                id:
                    type: string
                endpoint:
                    type: string
                    description: The endpoint's name; "storm:<id>", "drill:<id>" or "silence:<id>" for those.
                open:
                    type: boolean
                tier:
                    type: integer
                    format: int32
                cause:
                    type: string
                opened_at:
                    type: string
                    format: date-time
                resolved_at:
                    type: string
                    format: date-time
                next_tier_at:
                    type: string
                    description: Unset where no further tier is coming.
                    format: date-time
                resolves_at:
                    type: string
                    description: Set while all is well and it is about to resolve by itself.
                    format: date-time
                owner:
                    type: string
                hit:
                    type: integer
                    description: |-
                        Deliveries that failed or breached; those among them that are critical; and
                         those that still stand failed.
                    format: int32
                critical:
                    type: integer
                    format: int32
                failed:
                    type: integer
                    format: int32
                storm_id:
                    type: string
                    description: The storm that it is told as a part of, or 0.
                handed_over:
                    type: boolean
                team:
                    type: string
                    description: Its endpoint's. A storm has none, unless it is of an event type that has one.
                digest_only:
                    type: boolean
                    description: 'It is a customer''s, and pages no one: only its contacts and the digest tell of it.'
                refused_notifications:
                    type: integer
                    description: How many of its alerts and pages were refused. The timeline says why.
                    format: int32
                members:
                    type: integer
                    description: A storm's count of members, and of those that have recovered.
                    format: int32
                recovered:
                    type: integer
                    format: int32
                tenant:
                    type: string
                    description: Its endpoint's.
                drill:
                    type: boolean
                storm:
                    type: boolean
                unrecovered:
                    type: integer
                    description: A storm's members that were resolved without having recovered, and the customers' that are still open.
                    format: int32
                open_customers:
                    type: integer
                    format: int32
                event:
                    type: string
                    description: The type that a silence is of, or a storm and its members, if it is of one.
                silence:
                    type: boolean
                    description: That type is expected, and has stopped coming.
                priority:
                    enum:
                        - PRIORITY_UNSPECIFIED
                        - PRIORITY_CRITICAL
                        - PRIORITY_HIGH
                        - PRIORITY_NORMAL
                        - PRIORITY_LOW
                    type: string
                    description: That of the most pressing delivery that was hit.
                    format: enum
        IncidentOverview:
            type: object
            properties:
                open:
                    type: array
                    items:
                        $ref: '#/components/schemas/IncidentSummary'
                    description: The most pressing 15.
                open_total:
                    type: integer
                    format: int32
                resolved:
                    type: array
                    items:
                        $ref: '#/components/schemas/IncidentSummary'
                    description: The newest 10 of those that were open in the period.
                resolved_total:
                    type: integer
                    format: int32
                periods:
                    type: array
                    items:
                        $ref: '#/components/schemas/IncidentPeriod'
                    description: 'When incidents were open in the period: no drills, and of those resolved the newest 200.'
                more_periods:
                    type: boolean
                troubled:
                    allOf:
                        - $ref: '#/components/schemas/EndpointCount'
                    description: Each endpoint that has an open incident is among one of these.
                recovering:
                    $ref: '#/components/schemas/EndpointCount'
                elsewhere:
                    type: boolean
                    description: An endpoint other than the one asked for has an open incident.
            description: IncidentOverview leaves out storms' members, and customers' incidents that page no one, unless their endpoint is asked for.
        IncidentPeriod:
            type: object
            properties:
                opened_at:
                    type: string
                    format: date-time
                resolved_at:
                    type: string
                    format: date-time
        IncidentSummary:
            type: object
            properties:
                incident:
                    $ref: '#/components/schemas/Incident'
                urgent:
                    type: boolean
                    description: It is serious, no drill, and not yet quiet.
                owned_through_storm:
                    type: boolean
                    description: Its owner has acknowledged only its storm.
                workflow_url:
                    type: string
                finding:
                    allOf:
                        - $ref: '#/components/schemas/Finding'
                    description: The likeliest cause, for the first three that are open.
                sampled_endpoint:
                    type: string
                    description: The one member of a storm whose requests that finding has read.
        ListAuditEntriesResponse:
            type: object
            properties:
                entries:
                    type: array
                    items:
                        $ref: '#/components/schemas/AuditEntry'
                next_page_token:
                    type: string
        ListCircuitsResponse:
            type: object
            properties:
                circuits:
                    type: array
                    items:
                        $ref: '#/components/schemas/Circuit'
                next_page_token:
                    type: string
        ListDeliveriesResponse:
            type: object
            properties:
                deliveries:
                    type: array
                    items:
                        $ref: '#/components/schemas/Delivery'
                next_page_token:
                    type: string
                    description: Empty on the last page.
        ListEndpointsResponse:
            type: object
            properties:
                endpoints:
                    type: array
                    items:
                        $ref: '#/components/schemas/Endpoint'
                next_page_token:
                    type: string
                tenant:
                    type: string
                    description: The one whose endpoints these are, as it is spelled, if they are one tenant's.
        ListEventTypesResponse:
            type: object
            properties:
                event_types:
                    type: array
                    items:
                        $ref: '#/components/schemas/EventType'
        ListIncidentsResponse:
            type: object
            properties:
                incidents:
                    type: array
                    items:
                        $ref: '#/components/schemas/Incident'
                next_page_token:
                    type: string
        ListPostMortemsResponse:
            type: object
            properties:
                post_mortems:
                    type: array
                    items:
                        $ref: '#/components/schemas/PostMortem'
                    description: The newest 1,000.
        ListRevisionsResponse:
            type: object
            properties:
                revisions:
                    type: array
                    items:
                        $ref: '#/components/schemas/Revision'
        ListTeamsResponse:
            type: object
            properties:
                teams:
                    type: array
                    items:
                        type: string
        ListTokensResponse:
            type: object
            properties:
                tokens:
                    type: array
                    items:
                        $ref: '#/components/schemas/Token'
        ListTransformsResponse:
            type: object
            properties:
                transforms:
                    type: array
                    items:
                        $ref: '#/components/schemas/Transform'
        ListWorstEndpointsResponse:
            type: object
            properties:
                endpoints:
                    allOf:
                        - $ref: '#/components/schemas/EndpointRanking'
                    description: The worst 100.
        MaintainEndpointRequest:
            type: object
            properties:
                name:
                    type: string
                from:
                    type: string
                    description: Now, if unset.
                    format: date-time
                until:
                    type: string
                    description: Give one of these two. A window lasts at most 7 days.
                    format: date-time
                duration:
                    pattern: ^-?(?:0|[1-9][0-9]{0,11})(?:\.[0-9]{1,9})?s$
                    type: string
        MaintainEndpointResponse:
            type: object
            properties:
                endpoint:
                    $ref: '#/components/schemas/Endpoint'
        MaintenanceRow:
            type: object
            properties:
                endpoint:
                    type: string
                duration:
                    pattern: ^-?(?:0|[1-9][0-9]{0,11})(?:\.[0-9]{1,9})?s$
                    type: string
            description: |-
                MaintenanceRow is how much of the period an endpoint spent in maintenance windows.
                 What one held back counts as neither met nor breached, if it arrived late.
        OAuth2:
            type: object
            properties:
                token_url:
                    type: string
                client_id:
                    type: string
                client_secret:
                    type: string
                scope:
                    type: string
                    description: With spaces between the scopes.
                audience:
                    type: string
                resource:
                    type: string
                    description: The resource indicators of RFC 8707, with spaces between.
            description: OAuth2 is the client credentials grant.
        OutcomeStep:
            type: object
            properties:
                start:
                    type: string
                    format: date-time
                priority:
                    enum:
                        - PRIORITY_UNSPECIFIED
                        - PRIORITY_CRITICAL
                        - PRIORITY_HIGH
                        - PRIORITY_NORMAL
                        - PRIORITY_LOW
                    type: string
                    format: enum
                met:
                    type: string
                    description: Each delivery's SLA, once.
                breached:
                    type: string
                delivered:
                    type: string
                    description: Each delivery once, by its latest end.
                failed:
                    type: string
                canceled:
                    type: string
                timed:
                    type: string
                    description: Those that arrived for the first time, and their time from acceptance to the 2xx.
                latency_sum_millis:
                    type: string
                latency_max_millis:
                    type: string
            description: OutcomeStep counts what was decided for one priority in one step. Steps are counted from 1970.
        PauseEndpointRequest:
            type: object
            properties:
                name:
                    type: string
                reason:
                    type: string
        PauseEndpointResponse:
            type: object
            properties:
                endpoint:
                    $ref: '#/components/schemas/Endpoint'
        PortableEndpoint:
            type: object
            properties:
                endpoint:
                    $ref: '#/components/schemas/Endpoint'
                secret:
                    type: string
                previous_secret:
                    type: string
                    description: It signs too, until the endpoint's overlap_ends_at, or until FinishRotation.
                disabled:
                    type: boolean
                    description: Nothing is sent or queued for it until EnableEndpoint, which its tenant may call.
            description: |-
                PortableEndpoint is one with its secrets. Of what hookgov sets, an import reads overlap_ends_at.
                 An import that pauses one does so as an operator.
        PostMortem:
            type: object
            properties:
                incident_id:
                    type: string
                endpoint:
                    type: string
                breached_at:
                    type: string
                    format: date-time
                due_at:
                    type: string
                    format: date-time
                overdue:
                    type: boolean
                link:
                    type: string
                    description: Empty until it is submitted.
                submitted_by:
                    type: string
                submitted_at:
                    type: string
                    format: date-time
        PreviewRollBackResponse:
            type: object
            properties:
                live_revision:
                    type: string
                    description: Give it as `from`, so that nothing but this is done.
                restores:
                    type: string
                diff:
                    type: string
                    description: A line for each change, with secrets masked, and for each endpoint whose pending deliveries would fail.
                removed_endpoints:
                    type: array
                    items:
                        type: string
                damage:
                    $ref: '#/components/schemas/Damage'
        PreviewTransformResponse:
            type: object
            properties:
                previews:
                    type: array
                    items:
                        $ref: '#/components/schemas/TransformPreview'
                    description: For the first 5 of those event types that have an example or, if none has, for the plain test event if the transform takes that.
        PriorityBacklog:
            type: object
            properties:
                priority:
                    enum:
                        - PRIORITY_UNSPECIFIED
                        - PRIORITY_CRITICAL
                        - PRIORITY_HIGH
                        - PRIORITY_NORMAL
                        - PRIORITY_LOW
                    type: string
                    format: enum
                deadline:
                    pattern: ^-?(?:0|[1-9][0-9]{0,11})(?:\.[0-9]{1,9})?s$
                    type: string
                    description: The policy's now. Each delivery is judged by the one that it was accepted with.
                pending:
                    type: integer
                    format: int32
                oldest_since:
                    type: string
                    description: When the longest wait began, but for what a tenant holds back itself.
                    format: date-time
                overdue:
                    type: boolean
                    description: One of them is past its deadline.
        RankedEndpoint:
            type: object
            properties:
                name:
                    type: string
                state:
                    enum:
                        - ENDPOINT_STATE_UNSPECIFIED
                        - ENDPOINT_STATE_ACTIVE
                        - ENDPOINT_STATE_FAILING
                        - ENDPOINT_STATE_CIRCUIT_HALF_OPEN
                        - ENDPOINT_STATE_CIRCUIT_OPEN
                        - ENDPOINT_STATE_MAINTENANCE
                        - ENDPOINT_STATE_CIRCUIT_FORCED
                        - ENDPOINT_STATE_PAUSED
                        - ENDPOINT_STATE_DISABLED
                    type: string
                    format: enum
                circuit:
                    $ref: '#/components/schemas/Circuit'
                team:
                    type: string
                customer:
                    type: boolean
                    description: Its trouble is its owner's to mend. Never set for the one endpoint that was asked for.
                incident_id:
                    type: string
                    description: Its open one, or 0.
                pause_reason:
                    type: string
                maintenance_until:
                    type: string
                    description: Set while it is in maintenance.
                    format: date-time
        RedeliverIncidentRequest:
            type: object
            properties:
                id:
                    type: string
                note:
                    type: string
        RedeliverIncidentResponse:
            type: object
            properties:
                incident:
                    $ref: '#/components/schemas/Incident'
                outcome:
                    type: string
                redelivery_id:
                    type: string
                    description: For DeliveryService.GetRedelivery.
        RedeliverRequest:
            type: object
            properties:
                id:
                    type: string
                    description: One delivery, however it ended.
                filter:
                    allOf:
                        - $ref: '#/components/schemas/DeliveryFilter'
                    description: All that match. An unset status means failed.
                dry_run:
                    type: boolean
                    description: Only count them.
        RedeliverResponse:
            type: object
            properties:
                redelivery:
                    allOf:
                        - $ref: '#/components/schemas/Redelivery'
                    description: Its id is 0 on a dry run, and where nothing matches.
        RedeliverRevisionRequest:
            type: object
            properties:
                revision:
                    type: string
                    description: The one that was live until the rollback.
                dry_run:
                    type: boolean
                    description: Only count.
        RedeliverRevisionResponse:
            type: object
            properties:
                damage:
                    $ref: '#/components/schemas/Damage'
                redelivery_id:
                    type: string
                    description: For DeliveryService.GetRedelivery. It is 0 on a dry run, or if nothing is left to send.
        Redelivery:
            type: object
            properties:
                id:
                    type: string
                state:
                    enum:
                        - REDELIVERY_STATE_UNSPECIFIED
                        - REDELIVERY_STATE_RUNNING
                        - REDELIVERY_STATE_DONE
                        - REDELIVERY_STATE_CANCELED
                    type: string
                    format: enum
                total:
                    type: integer
                    description: How many matched when it was asked for.
                    format: int32
                started:
                    type: integer
                    description: How many it has put back to pending so far, less those that stopping it has withdrawn.
                    format: int32
                delivered:
                    type: integer
                    format: int32
                failed:
                    type: integer
                    description: Failed again, or were canceled.
                    format: int32
                requested_by:
                    type: string
                requested_at:
                    type: string
                    format: date-time
        ReleaseCircuitRequest:
            type: object
            properties:
                endpoint:
                    type: string
        ReleaseCircuitResponse:
            type: object
            properties:
                circuit:
                    $ref: '#/components/schemas/Circuit'
        ReportRow:
            type: object
            properties:
                endpoint:
                    type: string
                priority:
                    enum:
                        - PRIORITY_UNSPECIFIED
                        - PRIORITY_CRITICAL
                        - PRIORITY_HIGH
                        - PRIORITY_NORMAL
                        - PRIORITY_LOW
                    type: string
                    format: enum
                met:
                    type: string
                    description: Delivered within the deadline.
                breached:
                    type: string
                attainment:
                    type: number
                    description: met / (met + breached), or over met + failed if that is more; unset where that is 0.
                    format: double
                delivered:
                    type: string
                    description: As in Figures.
                failed:
                    type: string
                canceled:
                    type: string
            description: ReportRow counts what was decided within the period.
        ReportStep:
            type: object
            properties:
                start:
                    type: string
                    format: date-time
                figures:
                    $ref: '#/components/schemas/Figures'
        ResolveIncidentRequest:
            type: object
            properties:
                id:
                    type: string
                note:
                    type: string
                retire:
                    type: boolean
                    description: 'The endpoint is dead for good: pause it, and raise no incident until it is resumed.'
                not_ours:
                    type: boolean
                    description: 'For a storm: its customers fail through no fault of ours, so leave them to their contacts.'
        ResolveIncidentResponse:
            type: object
            properties:
                incident:
                    $ref: '#/components/schemas/Incident'
                outcome:
                    type: string
        ResumeEndpointRequest:
            type: object
            properties:
                name:
                    type: string
        ResumeEndpointResponse:
            type: object
            properties:
                endpoint:
                    $ref: '#/components/schemas/Endpoint'
        Revision:
            type: object
            properties:
                number:
                    type: string
                author:
                    type: string
                created_at:
                    type: string
                    format: date-time
                restores:
                    type: string
                    description: The revision that a rollback restored, or 0.
                diff:
                    type: string
                    description: What it changed, a line for each setting, with secrets masked.
        RevokeTokenResponse:
            type: object
            properties: {}
        RollBackConfigRequest:
            type: object
            properties:
                to:
                    type: string
                    description: Restore this revision instead.
                from:
                    type: string
                    description: Refuse unless this revision is the live one.
        RollBackConfigResponse:
            type: object
            properties:
                revision:
                    $ref: '#/components/schemas/Revision'
        RotateKeyRequest:
            type: object
            properties:
                key:
                    type: string
                    description: At least 32 random characters. It may be empty where the embedded store keeps its key in the data folder.
        RotateKeyResponse:
            type: object
            properties:
                finished:
                    type: boolean
                    description: The new key is in the data folder, and FinishKeyRotation is not needed.
        RotateSecretRequest:
            type: object
            properties:
                name:
                    type: string
                overlap:
                    pattern: ^-?(?:0|[1-9][0-9]{0,11})(?:\.[0-9]{1,9})?s$
                    type: string
                    description: 24h if unset; 0 drops the old secret at once; at most 30 days.
                secret:
                    type: string
                    description: Generated if empty.
                replace_unused:
                    type: boolean
                    description: 'During an overlap: the receiver has not switched, so drop the last new secret, and keep the old one signing.'
        RotateSecretResponse:
            type: object
            properties:
                endpoint:
                    $ref: '#/components/schemas/Endpoint'
                secret:
                    type: string
                    description: The generated secret, shown this once.
        RunChecksResponse:
            type: object
            properties:
                checks:
                    type: array
                    items:
                        $ref: '#/components/schemas/Check'
        SendBatchRequest:
            type: object
            properties:
                events:
                    type: array
                    items:
                        $ref: '#/components/schemas/SendRequest'
                    description: None may set wait.
        SendBatchResponse:
            type: object
            properties:
                results:
                    type: array
                    items:
                        $ref: '#/components/schemas/SendResponse'
                    description: One for each event, in order.
        SendRequest:
            type: object
            properties:
                event:
                    type: string
                    description: The event's name, such as "invoice.paid".
                payload:
                    type: string
                    description: JSON text, of at most 1 MiB.
                priority:
                    enum:
                        - PRIORITY_UNSPECIFIED
                        - PRIORITY_CRITICAL
                        - PRIORITY_HIGH
                        - PRIORITY_NORMAL
                        - PRIORITY_LOW
                    type: string
                    format: enum
                endpoint:
                    type: string
                    description: The one endpoint to send to. Empty means every subscriber.
                idempotency_key:
                    type: string
                    description: A repeat with the same key returns the first call's deliveries.
                tenant:
                    type: string
                    description: Only this tenant's endpoints get the event.
                wait:
                    type: boolean
                    description: |-
                        Reply when every delivery has ended, or just before the call's deadline
                         (after 30s if it has none) with the statuses as they stand.
                ordering_key:
                    type: string
                    description: Deliveries with the same key reach an endpoint one at a time, in the order of acceptance. At most 255 bytes.
                refs:
                    type: object
                    additionalProperties:
                        type: string
                    description: 'What the event is about, such as {"order": "1234"}, to search and erase by. At most 10.'
        SendResponse:
            type: object
            properties:
                deliveries:
                    type: array
                    items:
                        $ref: '#/components/schemas/Delivery'
                    description: Each has its id, endpoint and status; with wait, all of its fields.
                duplicate:
                    type: boolean
                    description: The idempotency key had been used for this same event.
                warning:
                    type: string
                    description: Set if the event was accepted but goes nowhere, as with a mistyped tenant. It says why.
        SignatureHeader:
            type: object
            properties:
                name:
                    type: string
                text:
                    type: string
                    description: Its value, with any of {signatures}, {id}, {event} and {timestamp}.
        SignatureScheme:
            type: object
            properties:
                name:
                    type: string
                signs:
                    type: string
                    description: The text under the HMAC, with {body} and any of {id}, {event} and {timestamp}.
                hash:
                    type: string
                    description: '"sha256", "sha512" or "sha1".'
                encoding:
                    type: string
                    description: '"hex" or "base64".'
                key:
                    type: string
                    description: 'How the secret is read: "text", "standard", "base64" or "hex".'
                prefix:
                    type: string
                    description: Before each signature, and between two.
                separator:
                    type: string
                rotation:
                    type: string
                    description: 'Which secrets sign while two are valid: "both", "old" or "new".'
                headers:
                    type: array
                    items:
                        $ref: '#/components/schemas/SignatureHeader'
                until:
                    type: string
                    description: When it stops being sent, if it does.
                    format: date-time
            description: SignatureScheme has the keys of an item of the policy's `signatures`.
        SkippedEndpoint:
            type: object
            properties:
                name:
                    type: string
                reason:
                    type: string
        SnoozeIncidentRequest:
            type: object
            properties:
                id:
                    type: string
                note:
                    type: string
                duration:
                    pattern: ^-?(?:0|[1-9][0-9]{0,11})(?:\.[0-9]{1,9})?s$
                    type: string
                    description: 30m if unset; at most 24h.
        SnoozeIncidentResponse:
            type: object
            properties:
                incident:
                    $ref: '#/components/schemas/Incident'
                outcome:
                    type: string
        StartDrillRequest:
            type: object
            properties:
                step:
                    pattern: ^-?(?:0|[1-9][0-9]{0,11})(?:\.[0-9]{1,9})?s$
                    type: string
                    description: 'The time at each tier: 30s if unset, from 1s to 15m.'
                max_tier:
                    type: integer
                    description: The last tier to reach; 3 if unset.
                    format: int32
                critical:
                    type: boolean
                    description: Count a critical delivery as hit, which pages the CTO at Tier 3.
                team:
                    type: string
                    description: Tell this team, in place of the global channel and keys.
        StartDrillResponse:
            type: object
            properties:
                incident:
                    $ref: '#/components/schemas/Incident'
        Status:
            type: object
            properties:
                code:
                    type: integer
                    description: The status code, which should be an enum value of [google.rpc.Code][google.rpc.Code].
                    format: int32
                message:
                    type: string
                    description: A developer-facing error message, which should be in English. Any user-facing error message should be localized and sent in the [google.rpc.Status.details][google.rpc.Status.details] field, or localized by the client.
                details:
                    type: array
                    items:
                        $ref: '#/components/schemas/GoogleProtobufAny'
                    description: A list of messages that carry the error details.  There is a common set of message types for APIs to use.
            description: 'The `Status` type defines a logical error model that is suitable for different programming environments, including REST APIs and RPC APIs. It is used by [gRPC](https://github.com/grpc). Each `Status` message contains three pieces of data: error code, error message, and error details. You can find out more about this error model and how to work with it in the [API Design Guide](https://cloud.google.com/apis/design/errors).'
        SubmitPostMortemRequest:
            type: object
            properties:
                incident_id:
                    type: string
                link:
                    type: string
                    description: An http or https URL.
        SubmitPostMortemResponse:
            type: object
            properties:
                post_mortem:
                    $ref: '#/components/schemas/PostMortem'
        TestEndpointRequest:
            type: object
            properties:
                name:
                    type: string
                event:
                    type: string
                    description: A declared event type, whose example is sent. Empty means "hookgov.test" or, without the mutx scheme, "webhook.test".
        TestEndpointResponse:
            type: object
            properties:
                attempt:
                    $ref: '#/components/schemas/Attempt'
                request:
                    $ref: '#/components/schemas/HttpRequest'
        TimelineEntry:
            type: object
            properties:
                at:
                    type: string
                    format: date-time
                actor:
                    type: string
                    description: Empty for what hookgov did by itself.
                text:
                    type: string
        Tls:
            type: object
            properties:
                client_cert:
                    type: string
                client_key:
                    type: string
                ca:
                    type: string
                    description: Trusted in place of the system's roots.
            description: Tls holds PEM text.
        Token:
            type: object
            properties:
                name:
                    type: string
                role:
                    enum:
                        - ROLE_UNSPECIFIED
                        - ROLE_PRODUCER
                        - ROLE_VIEWER
                        - ROLE_OPERATOR
                        - ROLE_RESPONDER
                        - ROLE_PORTAL
                    type: string
                    format: enum
                tenant:
                    type: string
                    description: If set, the token reaches only this tenant's events, deliveries and endpoints.
                created_at:
                    type: string
                    format: date-time
                revoked_at:
                    type: string
                    format: date-time
                expires_at:
                    type: string
                    description: Unset for one that lasts until it is revoked.
                    format: date-time
                teams:
                    type: array
                    items:
                        type: string
                    description: These three are as in CreateTokenRequest.
                no_payloads:
                    type: boolean
                no_send:
                    type: boolean
                last_used_at:
                    type: string
                    description: To within a minute. Unset if it has not been used.
                    format: date-time
                last_used_from:
                    type: string
        Transform:
            type: object
            properties:
                name:
                    type: string
                description:
                    type: string
                built_in:
                    type: boolean
        TransformPreview:
            type: object
            properties:
                event:
                    type: string
                request:
                    allOf:
                        - $ref: '#/components/schemas/HttpRequest'
                    description: It has no URL, and none of an endpoint's own headers.
        UpdateEndpointResponse:
            type: object
            properties:
                endpoint:
                    $ref: '#/components/schemas/Endpoint'
                warning:
                    type: string
                    description: As in CreateEndpointResponse.
        Warning:
            type: object
            properties:
                endpoint:
                    type: string
                kind:
                    type: string
                    description: '"queue", "slow_answers", "certificate" or "client_certificate".'
                text:
                    type: string
                since:
                    type: string
                    format: date-time
            description: Warning is of trouble that has yet to come. It ends by itself.
tags:
    - name: AdminService
      description: AdminService manages access and checks the installation.
    - name: CircuitService
      description: CircuitService shows and overrides the endpoints' circuit breakers.
    - name: ConfigService
      description: ConfigService keeps the policy file as numbered revisions.
    - name: DeliveryService
      description: DeliveryService accepts events and keeps the log of their deliveries.
    - name: EndpointService
      description: |-
        EndpointService manages endpoints at run time. Those from the policy file can
         be read, held, enabled and tested here, but are changed only in the file.
    - name: IncidentService
      description: IncidentService is what on-call reads and does.
    - name: OverviewService
      description: OverviewService has what the health page shows.
