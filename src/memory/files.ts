export { writeDurably } from "../../keys/durable-file.js";
