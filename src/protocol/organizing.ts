// How a client sorts threads into projects and sections, and what it attaches to them. None of it reaches the model.
import { isAbsolute } from "node:path";
import * as v from "valibot";
import { json, number, text } from "./fields.ts";

const MAX_PAYLOAD_BYTES = 65_536;

const label = v.pipe(text, v.maxLength(1024), v.regex(/\S/, "Expected some text"));
const maybeLabel = v.nullish(label);
const small = <Schema extends v.GenericSchema>(schema: Schema) =>
  v.pipe(
    schema,
    v.check(
      (value) => Buffer.byteLength(JSON.stringify(value) ?? "") <= MAX_PAYLOAD_BYTES,
      `It is over ${MAX_PAYLOAD_BYTES} bytes long`,
    ),
  );

export const SectionFields = { name: label, appearance: v.nullish(v.object({ color: maybeLabel, icon: maybeLabel })) };
export type Section = v.InferOutput<typeof Section>;
export const Section = v.object({ id: text, ...SectionFields });

const Roots = small(v.array(v.object({ path: v.pipe(text, v.check(isAbsolute, "Expected an absolute path")) })));
const Notes = small(v.record(text, text));
export const NewProject = { idempotencyKey: label, name: label, roots: Roots, metadata: v.nullish(Notes) };
export const ProjectChange = { name: maybeLabel, roots: v.nullish(Roots), metadata: v.nullish(Notes) };

/** The times are in seconds since 1970. `recencyAt` is when one of its threads last changed. */
export type Project = v.InferOutput<typeof Project>;
export const Project = v.object({
  id: text,
  name: text,
  roots: v.array(v.object({ path: text })),
  metadata: v.record(text, text),
  createdAt: number,
  updatedAt: number,
  recencyAt: v.nullable(number),
});

/** Null clears a field. One that is absent stays as it is. */
export const GitInfo = v.object({ branch: maybeLabel, sha: maybeLabel, originUrl: maybeLabel });
/** An empty `projectId` takes the thread out of its project. */
export const MetadataChange = v.object({ gitInfo: v.nullish(GitInfo), projectId: v.nullish(text) });

export type ThreadMetadata = v.InferOutput<typeof ThreadMetadata>;
export const ThreadMetadata = v.partial(
  v.object({ gitInfo: GitInfo, projectId: text, section: Section, sectionEnteredAt: number, sectionPosition: number }),
);

export const AttachmentKey = { attachmentType: label, identityKey: label };
export const AttachmentPayload = small(json);
export type Attachment = v.InferOutput<typeof Attachment>;
export const Attachment = v.object({ id: text, ...AttachmentKey, payload: json, createdAt: number });
