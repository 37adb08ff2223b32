// All that a run did, in order.
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { API, at } from "../api";
import { Votes } from "../displays";
import type { Entry, Minutes, Note } from "../types";
import { Badge, duration, Facts, Fold, RunLink, Value, visible } from "../ui";

function describe(note: Note): string {
  const tokens = note.input_tokens != null && `${note.input_tokens} tokens in, ${note.output_tokens} out`;
  const parts = [note.by && `by ${note.by}`, note.reason, note.why, note.error?.message, typeof note.message === "string" && note.message,
    note.model_answered, tokens, note.status && `HTTP ${note.status}`, note.key && `receipt ${note.key}`, duration(note.duration_ms),
    ...(note.patches ?? []).map(({ target, name }) => `"${target}" may now be "${name}"`)];
  return visible(parts.filter(Boolean).join(" · "));
}

function Notes({ notes, run }: { notes: Note[]; run: string }): VNode {
  return (
    <ul class="plain notes">
      {notes.map((note) => (
        <li>
          <strong>{note.what.replaceAll("_", " ")}</strong> {describe(note)}
          {note.moves && (
            <div class="filmstrip">
              {note.moves.filter(({ screenshot }) => screenshot).map(({ kind, screenshot = "" }) => {
                const picture = API + at`/runs/${run}/screenshots/${screenshot}`;
                return <a href={picture} target="_blank"><img src={picture} alt="" loading="lazy" />{kind}</a>;
              })}
            </div>
          )}
        </li>
      ))}
    </ul>
  );
}

function Contract({ entry }: { entry: Entry }): VNode {
  return (
    <>
      <div class="line"><strong>Contract {entry.contract}</strong> <Badge word={entry.met ? "met" : "unmet"} /></div>
      <ul class="plain notes">
        {entry.promises?.map(({ promise, by, applies, evidence }) => (
          <li>{promise}: <span class="muted">{evidence ? `${by} at ${evidence.site}, event ${evidence.event}` : applies ? "no evidence" : "does not apply"}</span></li>
        ))}
      </ul>
    </>
  );
}

function Step({ entry, run }: { entry: Entry; run: string }): VNode {
  const minutes = entry.value as Minutes | null | undefined;
  return (
    <>
      <div class="line">
        <strong>{entry.site ?? entry.kind}</strong> <code>{entry.action}</code> <Badge word={entry.outcome ?? "waiting"} />
        <span class="muted end">{[entry.at, duration(entry.duration_ms)].filter(Boolean).join(" · ")}</span>
      </div>
      {entry.notes && <Notes notes={entry.notes} run={run} />}
      <Fold title="Values and source">
        <Facts of={[
          ["Source", entry.source && <code>{entry.source}</code>],
          ["In", <Value of={entry.arguments ?? null} />],
          ["Out", entry.outcome != null && <Value of={entry.value ?? null} />],
        ]} />
        {entry.child && typeof minutes?.affirmative === "number" && Array.isArray(minutes.members) && <Votes of={minutes} />}
      </Fold>
      {entry.calls && <Timeline entries={entry.calls} run={run} />}
      {entry.child && (
        <>
          <p class="notes">Child run <RunLink run={entry.child.run} /></p>
          <Timeline entries={entry.child.timeline} run={entry.child.run} />
        </>
      )}
    </>
  );
}

function Other({ entry }: { entry: Entry }): VNode {
  const detail = [entry.source, entry.taken && `→ ${entry.taken}`, entry.length, entry.by && `by ${entry.by}`, entry.reason];
  return (
    <div class="line">
      <strong>{entry.kind}</strong> <code>{visible(detail.filter(Boolean).join(" "))}</code> <span class="muted end">{entry.at}</span>
    </div>
  );
}

export function Timeline({ entries, run, selected }: { entries: Entry[]; run: string; selected?: string }): VNode {
  const AT_A_TIME = 200;
  const [asked, setAsked] = useState(AT_A_TIME);
  const count = Math.max(asked, entries.findIndex(({ site }) => site !== undefined && site === selected) + 1);
  return (
    <>
      <ol class="timeline">
        {entries.slice(0, count).map((entry) => (
          <li class={selected && entry.site === selected ? "marked" : ""}>
            {entry.kind === "contract" ? <Contract entry={entry} /> : entry.action ? <Step entry={entry} run={run} /> : <Other entry={entry} />}
          </li>
        ))}
      </ol>
      {count < entries.length && <button onClick={() => setAsked(count + 5 * AT_A_TIME)}>Show more of {entries.length}</button>}
    </>
  );
}
