// @ts-check
// Medplum's FHIR R4 server, in memory, on loopback. It validates what it is sent, and prints its port.

import { getStatus, indexSearchParameterBundle, indexStructureDefinitionBundle, normalizeOperationOutcome, validateResource } from "@medplum/core";
import { readJson } from "@medplum/definitions";
import { FhirRouter, MemoryRepository } from "@medplum/fhir-router";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

for (const kind of ["types", "resources"]) indexStructureDefinitionBundle(readJson(`fhir/r4/profiles-${kind}.json`));
indexSearchParameterBundle(readJson("fhir/r4/search-parameters.json"));
const [router, repository] = [new FhirRouter(), new MemoryRepository()];

const server = createServer(async (request, response) => {
  const sent = await text(request);
  const body = sent ? JSON.parse(sent) : undefined;
  let outcome, resource;
  try {
    if (body) validateResource(body);
    const method = /** @type {"GET" | "POST"} */ (request.method);
    [outcome, resource] = await router.handleRequest({ method, url: request.url, pathname: "", params: {}, query: {}, body, config: { transactions: true } }, repository);
  } catch (error) {
    outcome = normalizeOperationOutcome(error);
  }
  response.writeHead(getStatus(outcome), { "Content-Type": "application/fhir+json" }).end(JSON.stringify(resource ?? outcome));
});
server.listen(0, "127.0.0.1", () => console.log(JSON.stringify(server.address())));
