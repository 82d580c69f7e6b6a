export { fence } from "../guard/fence.js";
export { fold, termsOf } from "../search/terms.js";
