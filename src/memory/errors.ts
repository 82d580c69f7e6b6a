export { badInput, type FailureKind, MemsealError, type OptionSpeller, type Wording } from "../../keys/error.js";
