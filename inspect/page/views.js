// A view has a name and a title, draw(data, params), and optionally load(params),
// offered(overview) and count(overview).

import { changes } from "./changes.js";
import { clients } from "./clients.js";
import { entities } from "./entities.js";
import { events } from "./events.js";
import { log } from "./log.js";
import { resources } from "./resources.js";
import { systems } from "./systems.js";
import { worlds } from "./worlds.js";

const all = [entities, worlds, resources, changes, events, log, systems, clients];

export const viewNamed = (name) => all.find((view) => view.name === name) ?? entities;
export const offeredViews = (overview) => all.filter((view) => view.offered?.(overview) ?? true);
