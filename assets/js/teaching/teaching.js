// @ts-check
// Teaching: collections of cases, and reading a case before its reference is revealed.

import { $ } from "../dom.js";
import { showOverview } from "./overview.js";
import { openScreens } from "./screen.js";

export function setUpTeaching() {
  $("open-teaching").hidden = false;
  $("open-teaching").onclick = () => {
    openScreens();
    return showOverview();
  };
}
