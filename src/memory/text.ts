export { fold, termsOf } from "../search/terms.js";
