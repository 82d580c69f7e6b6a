import { call } from "./api.js";
import { actions, checkField, field, form, input, typed } from "./controls.js";
import { el, note } from "./dom.js";
import { openForgetting } from "./forget-dialog.js";
import { leaveRecord, type View } from "./shell.js";

export function forgetRecord(id: string): void {
  openForgetting({
    title: "Forget this record",
    run: (request, { derived, versions }) =>
      call("forget", { ...request, ids: [id], with_derived: derived, with_versions: versions }),
    done: leaveRecord,
  });
}

export function forgetView(): View {
  const [name, scope, allScopes] = [input(), input("text", "Needed if the name is in several"), input("checkbox")];
  name.required = true;
  allScopes.addEventListener("change", () => {
    scope.disabled = allScopes.checked;
  });

  function preview(): void {
    const which = allScopes.checked ? { all_scopes: true } : { scope: typed(scope) };
    const subject = name.value;
    openForgetting({
      title: "Forget a subject",
      run: (request, { sourced }) =>
        call("forget_subject", { ...request, ...which, subject, with_sourced: sourced, skip_mentions: true }),
      mentions: async () => (await call("forget_subject", { ...which, subject, dry_run: true })).mentions ?? [],
      done() {
        fields.reset();
        scope.disabled = false;
      },
    });
  }

  const fields = form(
    { class: "panel narrow" },
    preview,
    field("Name of the subject or source", name),
    field("Scope", scope),
    checkField("That name in every scope", allScopes),
    actions(el("button", { class: "primary" }, "Preview the reach")),
  );
  return {
    title: "Forget",
    lead: "Erase all that is about or by someone, and all that derives from it. You see the reach first.",
    content: [fields, note("To forget one record, open it from the timeline or a search.")],
    refresh() {},
  };
}
