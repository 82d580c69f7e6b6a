import { call } from "./api.js";
import { actions, checkField, field, form, input, typed } from "./controls.js";
import { el, note } from "./dom.js";
import { openForgetting } from "./forget-dialog.js";
import { leaveRecord, type View } from "./shell.js";

export function forgetRecord(id: string): void {
  const withDerived = input("checkbox");
  openForgetting({
    title: "Forget this record",
    option: checkField("Also forget all that derives from it", withDerived),
    run: (request) => call("forget", { ...request, ids: [id], with_derived: withDerived.checked }),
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
    const subject = name.value.trim();
    openForgetting({
      title: "Forget a subject",
      run: (request) => call("forget_subject", { ...request, ...which, subject, skip_mentions: true }),
      mentions: async () => (await call("forget_subject", { ...which, subject, dry_run: true })).mentions ?? [],
      done() {
        name.value = "";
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
    element: el(
      "div",
      { class: "stack" },
      fields,
      note("To forget one record, open it from the timeline or a search."),
    ),
    refresh() {},
  };
}
