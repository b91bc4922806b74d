// @ts-check

export function setUpAudit() {}
