export {
  badInput,
  type FailureKind,
  MemsealError,
  type OptionSpeller,
  type Wording,
  worded,
} from "../../keys/error.js";
