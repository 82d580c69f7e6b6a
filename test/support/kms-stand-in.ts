// What KMS does and moto does not: it honours a key's state, deletes a key when that is due, and gives aliases in pages.
const PAGE = 5;
const DAY_SECONDS = 86_400;

export const actionOf = (request) => request.headers["x-amz-target"].split(".")[1];

export const kmsFailure = (type, message = "", status = 400) => ({
  status,
  headers: { "content-type": "application/x-amz-json-1.1" },
  body: { __type: type, message },
});

export function likeKms(toMoto) {
  /** When each key that waits for deletion is due to go, in seconds, by its id. */
  const due = new Map();

  return async (request, now) => {
    const action = actionOf(request);
    const input = JSON.parse(request.body);
    const isDeleted = (keyId) => due.get(keyId?.split("/").at(-1)) <= now / 1000;

    async function describe(KeyId) {
      const headers = { ...request.headers, "x-amz-target": "TrentService.DescribeKey" };
      const reply = await toMoto({ ...request, headers, body: JSON.stringify({ KeyId }) });
      return reply.status === 200 ? JSON.parse(reply.body).KeyMetadata : undefined;
    }

    const key = input.KeyId && (await describe(input.KeyId));
    if (key && isDeleted(key.KeyId)) return kmsFailure("NotFoundException", `Key '${key.Arn}' does not exist`);
    const usesKey = action === "Encrypt" || action === "Decrypt";
    if (key?.KeyState === "PendingDeletion" && (usesKey || action === "ScheduleKeyDeletion")) {
      return kmsFailure("KMSInvalidStateException", `${key.Arn} is pending deletion.`);
    }
    if (key?.KeyState === "Disabled" && usesKey) return kmsFailure("DisabledException", `${key.Arn} is disabled.`);

    // moto takes only a bare id for most actions.
    const reply = await toMoto(key ? { ...request, body: JSON.stringify({ ...input, KeyId: key.KeyId }) } : request);
    if (reply.status !== 200) return reply;
    const output = JSON.parse(reply.body) ?? {};
    if (action === "CancelKeyDeletion") due.delete(key.KeyId);
    if (action === "ScheduleKeyDeletion") {
      output.DeletionDate = Math.floor(now / 1000) + input.PendingWindowInDays * DAY_SECONDS;
      due.set(key.KeyId, output.DeletionDate);
    }
    if (action === "DescribeKey") output.KeyMetadata.DeletionDate = due.get(key.KeyId);
    if (action === "ListAliases") {
      const aliases = output.Aliases.filter(({ TargetKeyId }) => !isDeleted(TargetKeyId));
      const end = Number(input.Marker ?? 0) + PAGE;
      output.Aliases = aliases.slice(end - PAGE, end);
      output.Truncated = end < aliases.length;
      output.NextMarker = output.Truncated ? String(end) : undefined;
    }
    return { ...reply, body: output };
  };
}
