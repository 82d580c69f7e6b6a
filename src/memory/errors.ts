export { badInput, type FailureKind, MemsealError } from "../../keys/error.js";
