// @ts-check

export function setUpTeaching() {}
