// One day's dialog. Nothing that changes rows is offered before the page has shown what would change.

const dialog = /** @type {HTMLDialogElement} */ (byId("day"));

/** What the open dialog has asked the server about. It asks again when that changes. */
let askedAbout = "";

/** @type {(id: string, label: string, action: () => unknown) => HTMLElement} */
const actionButton = (id, label, action) => element("button", { id, onclick: action }, label);

/** @type {(...buttons: Child[]) => HTMLElement} */
const actions = (...buttons) => element("div", { className: "actions" }, ...buttons);

/**
 * Returns the day's diff, or why there is none.
 * @type {(table: string, day: string) => Promise<Diff | string>}
 */
async function fetchDiff(table, day) {
  try {
    /** @type {Run} */
    const report = await call(`${pathOf(table)}/days/${day}/diff`, { seconds: 60 });
    return report.tables[0]?.diff ?? report.tables[0]?.error ?? report.error ?? "";
  } catch (error) {
    return explain(error);
  }
}

/** Samples are whichever rows are met first, so they may differ between two looks at the same. @type {(diff: Diff) => string} */
const gist = ({ held, commit, before, after, added, removed }) => JSON.stringify([held, commit, before, after, added, removed]);

/** @type {(table: Table) => string} */
const wayBack = (table) => (table.keepReplaced === "0s" ? "That cannot be undone, since keep_replaced is 0s." : `That can be undone for ${table.keepReplaced}.`);

/**
 * Offers the way forward that a diff allows. It looks once more first, since a file may have been replaced meanwhile.
 * @type {(table: Table, day: string, diff: Diff) => HTMLElement[]}
 */
function changeButtons(table, day, diff) {
  /** @type {(what: string, path: string, body: object) => Promise<void>} */
  const startIfUnchanged = async (what, path, body) => {
    const now = await fetchDiff(table.name, day);
    if (typeof now !== "string" && gist(now) === gist(diff)) return start(what, path, body);
    notify("The day is no longer as it was shown, so nothing was done. Look again.", true);
    drawChange(table, day, now, true);
  };
  const notice = table.held.find((held) => held.day === day);
  if (diff.held) {
    const object = { table: table.name, day, held: notice?.code !== "future" };
    const apply = actionButton("apply", "Apply", () => startIfUnchanged(`Applying ${day}`, "refreshes", { objects: [object] }));
    return !notice || notice.remedy?.command === "rebuild" ? [apply] : [];
  }
  const body = { day, commit: (diff.commit ?? 0) - 1 };
  const undo = actionButton("undo", "Undo this change", () => startIfUnchanged(`Undoing ${day}`, `${pathOf(table.name)}/undo`, body));
  return diff.before.files.length ? [undo] : [];
}

/** @type {(table: Table, day: string, diff: Diff | string | null, hasProblems: boolean) => void} */
function drawChange(table, day, diff, hasProblems) {
  draw(byId("day-change"), [table.name, day, diff, hasProblems], () => {
    const dismiss = actionButton("dismiss", "Dismiss", () => start(`Dismissing ${day}`, `${pathOf(table.name)}/dismiss`, { day }));
    const buttons = [...(diff && typeof diff !== "string" ? changeButtons(table, day, diff) : []), ...(hasProblems ? [dismiss] : [])];
    const hints = [
      buttons[0]?.id === "apply" ? `Applying loads the held file. ${wayBack(table)}` : "",
      hasProblems ? "Dismissing clears the day's problems, and leaves its rows as they are." : "",
    ];
    const shown = typeof diff === "string" ? [paragraph(`Nothing can be compared: ${diff}`, "warning")] : [];
    if (diff && typeof diff !== "string") shown.push(...describeDiff(diff));
    return buttons.length ? [...shown, actions(...buttons, paragraph(hints.join(" "), "faint"))] : shown;
  });
}

/** @type {(version: Version) => string} */
function describeVersion({ loaded, inSource, changed }) {
  if (!loaded) return "not loaded";
  if (!inSource) return "gone from the source";
  return changed ? "the source has another file under this name" : "";
}

/**
 * A rebuild takes whatever the source has now, so its first click says what that is.
 * @type {(table: Table, day: string, versions: Version[]) => HTMLElement}
 */
function rebuildOffer(table, day, versions) {
  const others = versions.filter((version) => !version.loaded || version.changed).map((version) => version.file);
  const effect = others.length
    ? `The day is loaded from the top versions in the source, even if they were held, dismissed or undone. Not in the table now: ${others.join(", ")}.`
    : "The source has just the files that are loaded, and they are read again.";
  const body = { objects: [{ table: table.name, day }] };
  const confirm = actionButton("confirm-rebuild", "Rebuild", () => start(`Rebuilding ${day}`, "refreshes", body));
  const offer = actions(actionButton("rebuild", "Rebuild this day…", () => {
    offer.replaceChildren(paragraph(`${effect} ${wayBack(table)}`), confirm);
    confirm.focus();
  }));
  return offer;
}

/** @type {(deliveries: Delivery[], versions: Version[]) => HTMLElement[]} */
function describeFiles(deliveries, versions) {
  const byName = new Map(versions.map((version) => [version.file, version]));
  const newestFirst = [...deliveries].sort((a, b) => Date.parse(b.time ?? "1970") - Date.parse(a.time ?? "1970"));
  const rows = newestFirst.map(({ file, rows, time, state, reachable }) => {
    const version = state === "current" ? byName.get(file) : undefined;
    const remark = version ? describeVersion(version) : reachable ? "its rows are kept" : "";
    return [file, number(rows), time ? shortTime(time) : "", [state, remark].filter(Boolean).join("; ")];
  });
  const unloaded = versions.filter((version) => !version.loaded).map((version) => [version.file, "", "", describeVersion(version)]);
  const badRows = versions.filter((version) => version.quarantined).flatMap((version) => [
    element("h3", {}, `${count(version.quarantined ?? 0, "row")} of ${version.file} set aside`),
    ...(version.badRows ?? []).map((row) => paragraph(row.line > 0 ? `Line ${row.line}: ${row.reason}` : row.reason, "warning")),
  ]);
  const all = [...unloaded, ...rows];
  return [...badRows, element("h3", {}, "Deliveries"), all.length ? grid(["File", "Rows", "Loaded (UTC)", "State"], all) : paragraph("None has come.", "faint")];
}

/** @type {(table: Table, day: string, asked: string, mayRebuild: boolean) => Promise<void>} */
async function loadFiles(table, day, asked, mayRebuild) {
  const path = `${pathOf(table.name)}/days/${day}`;
  /** @type {[PromiseSettledResult<Run>, PromiseSettledResult<{value: Version[]}>]} */
  const [history, source] = await Promise.allSettled([call(`${path}/history`, { seconds: 30 }), call(path, { seconds: 30 })]);
  if (asked !== askedAbout) return;
  const deliveries = history.status === "fulfilled" ? history.value.tables[0]?.deliveries ?? [] : [];
  const versions = source.status === "fulfilled" ? source.value.value : [];
  const failure = source.status === "rejected" ? explain(source.reason) : "";
  draw(byId("day-files"), [table.name, day, deliveries, versions, failure, mayRebuild], () => [
    ...describeFiles(deliveries, versions),
    ...(failure ? [paragraph(`The source could not be listed: ${failure}`, "warning")] : []),
    ...(mayRebuild && versions.some((version) => version.inSource) ? [rebuildOffer(table, day, versions)] : []),
  ]);
}

/**
 * Opens the dialog of a day, or brings it up to date.
 * @type {(table: Table, day: string) => Promise<void>}
 */
async function drawDay(table, day) {
  const stored = table.days?.find((other) => other.day === day);
  const problems = (table.problems ?? []).filter((problem) => problem.day === day);
  const state = statesOf(table).get(day) ?? (problems.length ? "missing" : "nothing expected");
  const asked = JSON.stringify([table.name, day, stored, problems, state, table.committed]);
  if (asked === askedAbout && dialog.open) return;
  askedAbout = asked;

  byId("day-title").textContent = `${table.name}, ${day}`;
  draw(byId("day-state"), asked, () => [
    paragraph(stored?.files.length ? `${state}, ${count(stored.rows, "row")}` : state, "faint"),
    element("ul", { className: "findings" }, ...problems.map((problem) => {
      const text = [problem.file ?? problem.part, problem.reason].filter(Boolean).join(": ");
      return element("li", {}, element("b", { className: problem.kind }, kindNames[problem.kind]), element("span", {}, text));
    })),
  ]);
  const isHeld = problems.some((problem) => problem.kind === "held");
  const hasDiff = isHeld || Boolean(stored?.replaced);
  const hasProblems = Boolean(table.committed) && (problems.length > 0 || state === "missing");
  if (!dialog.open) {
    draw(byId("day-files"), null, () => []);
    draw(byId("day-change"), null, () => (hasDiff ? [paragraph("Comparing…", "faint")] : []));
    byId("day-notices").replaceChildren();
    dialog.showModal();
  }
  loadFiles(table, day, asked, Boolean(table.committed) && !isHeld);
  const diff = hasDiff ? await fetchDiff(table.name, day) : null;
  if (asked === askedAbout) drawChange(table, day, diff, hasProblems);
}

byId("close-day").addEventListener("click", () => dialog.close());

dialog.addEventListener("close", () => {
  byId("notices").append(...byId("day-notices").querySelectorAll(".alert:not(.done)"));
  const { table, day } = route();
  if (!day || dialog.open) return;
  history.replaceState(null, "", linkTo(table));
  if (document.activeElement === document.body || dialog.contains(document.activeElement)) moveCursor(day)?.focus();
});
