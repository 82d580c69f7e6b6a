import { defineConfig } from "vitest/config";
import base from "./vitest.config.js";

// Tests that need more than `npm ci`: the shared vectors and data, Go, Python, Chromium or a model.
export default defineConfig({ test: { ...base.test, include: ["test/conformance/**/*.test.ts"], exclude: [] } });
