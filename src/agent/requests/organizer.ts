// The requests that sort threads into projects and sections.
import { statSync } from "node:fs";
import { UserError } from "../../host/errors.ts";
import type { FrontEnd } from "../../protocol/agent.ts";
import type { Project, Section, ThreadMetadata } from "../../protocol/organizing.ts";
import type { Params } from "../../protocol/requests.ts";
import { rolloutFiles } from "../../rollout/files.ts";
import type { JsonStore } from "../../rollout/json-store.ts";
import { type Index, indexStore, leaveSections, PINNED_ID } from "../../rollout/metadata.ts";
import type { Threads } from "../thread/threads.ts";

const now = (): number => Math.floor(Date.now() / 1000);
const sectionOf = ({ id, name, appearance = null }: Section): Section => ({ id, name, appearance });

function entryOf<Entry extends { id: string }>(entries: Entry[], id: string, field: string): Entry {
  const entry = entries.find((each) => each.id === id);
  if (!entry) throw new UserError(`${field}: ${id} was not found.`);
  return entry;
}

export class Organizer {
  private readonly store: JsonStore<Index>;

  constructor(
    private readonly codexHome: string,
    private readonly threads: Threads,
    private readonly emit: FrontEnd["onEvent"],
  ) {
    this.store = indexStore(codexHome);
  }

  metadata(): Record<string, ThreadMetadata> {
    let index: Index;
    try {
      index = this.store.read();
    } catch {
      // Threads open all the same. Any request about projects or sections reports the fault.
      return {};
    }
    const all: Record<string, ThreadMetadata> = index.threads;
    for (const section of index.sections) {
      for (const [sectionPosition, { threadId, enteredAt }] of section.members.entries()) {
        all[threadId] = { ...all[threadId], section: sectionOf(section), sectionEnteredAt: enteredAt, sectionPosition };
      }
    }
    return all;
  }

  async updateMetadata({ threadId, gitInfo, projectId }: Params<"thread/metadata/update">): Promise<void> {
    this.threads.requireStored(threadId);
    await this.store.edit(({ threads, projects }) => {
      if (projectId) entryOf(projects, projectId, "projectId");
      const before = threads[threadId];
      threads[threadId] = {
        gitInfo: gitInfo ? { ...before?.gitInfo, ...gitInfo } : before?.gitInfo,
        projectId: (projectId ?? before?.projectId) || undefined,
      };
    });
    if (typeof projectId === "string")
      this.emit({ type: "thread/project/updated", threadId, projectId: projectId || null });
  }

  async moveThread({ threadId, sectionId, beforeThreadId }: Params<"thread/section/move">): Promise<void> {
    this.threads.requireStored(threadId);
    await this.store.edit((index) => {
      const section = sectionId === null ? undefined : entryOf(index.sections, sectionId, "sectionId");
      const member = section?.members.find((each) => each.threadId === threadId) ?? { threadId, enteredAt: now() };
      leaveSections(index, threadId);
      const members = section?.members ?? [];
      const place = beforeThreadId ? members.findIndex((each) => each.threadId === beforeThreadId) : members.length;
      if (place < 0) throw new UserError(`beforeThreadId: ${beforeThreadId} is not another thread of that section.`);
      members.splice(place, 0, member);
    });
    this.emit({ type: "thread/section/changed", threadId, sectionId });
  }

  sections(): Section[] {
    return this.store.read().sections.map(sectionOf);
  }

  async createSection(fields: Params<"threadSection/create">): Promise<Section> {
    const section = sectionOf({ id: Bun.randomUUIDv7(), ...fields });
    await this.store.edit(({ sections }) => sections.push({ ...section, members: [] }));
    return section;
  }

  updateSection({ sectionId, ...fields }: Params<"threadSection/update">): Promise<Section> {
    return this.store.edit(({ sections }) =>
      sectionOf(Object.assign(entryOf(sections, sectionId, "sectionId"), fields)),
    );
  }

  async deleteSection(sectionId: string): Promise<void> {
    if (sectionId === PINNED_ID) throw new UserError("sectionId: The Pinned section cannot be deleted.");
    const [removed] = await this.store.edit(({ sections }) =>
      sections.splice(sections.indexOf(entryOf(sections, sectionId, "sectionId")), 1),
    );
    for (const { threadId } of removed?.members ?? [])
      this.emit({ type: "thread/section/changed", threadId, sectionId: null });
  }

  projects(): Project[] {
    const { projects, threads } = this.store.read();
    const recency = new Map<string, number>();
    for (const { threadId, path } of projects.length > 0 ? rolloutFiles(this.codexHome) : []) {
      const projectId = threads[threadId]?.projectId;
      const changedMs = projectId && statSync(path, { throwIfNoEntry: false })?.mtimeMs;
      if (changedMs) recency.set(projectId, Math.max(recency.get(projectId) ?? 0, Math.floor(changedMs / 1000)));
    }
    return projects.map(({ idempotencyKey: _, ...project }) => ({
      ...project,
      recencyAt: recency.get(project.id) ?? null,
    }));
  }

  project(projectId: string): Project {
    return entryOf(this.projects(), projectId, "projectId");
  }

  async createProject({ threads: given, metadata, ...fields }: Params<"project/import">): Promise<Project> {
    const members = given ?? [];
    this.threads.requireStored(...members);
    const projectId = Bun.randomUUIDv7();
    const earlier = await this.store.edit(({ projects, threads }) => {
      const same = projects.find(({ idempotencyKey }) => idempotencyKey === fields.idempotencyKey);
      if (same) return same;
      projects.push({ id: projectId, ...fields, metadata: metadata ?? {}, createdAt: now(), updatedAt: now() });
      for (const threadId of members) threads[threadId] = { ...threads[threadId], projectId };
      return undefined;
    });
    if (earlier) return this.project(earlier.id);
    this.emit({ type: "project/changed", projectId, changeType: "created" });
    for (const threadId of members) this.emit({ type: "thread/project/updated", threadId, projectId });
    return this.project(projectId);
  }

  async updateProject({ projectId, name, roots, metadata }: Params<"project/update">): Promise<Project> {
    await this.store.edit(({ projects }) => {
      const project = entryOf(projects, projectId, "projectId");
      Object.assign(project, { updatedAt: now() }, name && { name }, roots && { roots }, metadata && { metadata });
    });
    this.emit({ type: "project/changed", projectId, changeType: "updated" });
    return this.project(projectId);
  }

  async moveProject({ projectId, beforeProjectId: nextId }: Params<"project/move">): Promise<void> {
    await this.store.edit(({ projects }) => {
      const moved = projects.splice(projects.indexOf(entryOf(projects, projectId, "projectId")), 1);
      projects.splice(
        nextId ? projects.indexOf(entryOf(projects, nextId, "beforeProjectId")) : projects.length,
        0,
        ...moved,
      );
    });
    this.emit({ type: "project/changed", projectId, changeType: "updated" });
  }

  async deleteProject(projectId: string): Promise<void> {
    const members = await this.store.edit(({ projects, threads }) => {
      projects.splice(projects.indexOf(entryOf(projects, projectId, "projectId")), 1);
      const leaving = Object.entries(threads).filter(([, thread]) => thread.projectId === projectId);
      for (const [, thread] of leaving) delete thread.projectId;
      return leaving;
    });
    for (const [threadId] of members) this.emit({ type: "thread/project/updated", threadId, projectId: null });
    this.emit({ type: "project/changed", projectId, changeType: "deleted" });
  }
}
