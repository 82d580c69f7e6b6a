// An MCP client starts its server in another folder and with few variables, so the printed settings must carry the provider.
import { GivenProvider } from "../../keys/providers/given-provider.js";
import { tell } from "./output.js";

const VARIABLES: Record<string, { settings: string[]; secrets: string[]; cure: string }> = {
  hashivault: {
    settings: ["VAULT_ADDR", "VAULT_NAMESPACE", "BAO_ADDR", "BAO_NAMESPACE", "TRANSIT_SECRET_ENGINE_PATH"],
    secrets: ["VAULT_TOKEN", "BAO_TOKEN"],
    cure: "Keep the token in ~/.vault-token, as `vault login` does.",
  },
  awskms: {
    settings: ["AWS_REGION", "AWS_PROFILE", "AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "AWS_ENDPOINT_URL_KMS"],
    secrets: ["AWS_SECRET_ACCESS_KEY"],
    cure: "Keep the credentials in an AWS profile.",
  },
};

/** No secret is among them. One that the provider needs is named on standard error. */
export async function providerSettings(uri: string): Promise<{ args: string[]; env: Record<string, string> }> {
  const { folder } = await GivenProvider.of(uri);
  const args = ["--key-provider", folder === undefined ? uri : `file:${folder}`];
  const variables = VARIABLES[uri.slice(0, uri.indexOf(":"))];
  if (!variables) return { args, env: {} };
  const secret = variables.secrets.find((name) => process.env[name]);
  if (secret) tell(`memseal: these settings lack ${secret}. ${variables.cure}`);
  const set = [...variables.settings, "NODE_EXTRA_CA_CERTS"].filter((name) => process.env[name]);
  return { args, env: Object.fromEntries(set.map((name) => [name, process.env[name] ?? ""])) };
}
