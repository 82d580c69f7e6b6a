export { badInput, MemsealError } from "../../keys/error.js";
