// A view has a name and a title, draw(data, params), and optionally load(params),
// offered(overview), count(overview) and hold(shown, fresh), which returns the data to draw while
// the pointer is on an element of the class "holds". Without it the data stays as it is.

import { changes } from "./changes.js";
import { clients } from "./clients.js";
import { entities } from "./entities.js";
import { events } from "./events.js";
import { history } from "./history.js";
import { log } from "./log.js";
import { relations } from "./relations.js";
import { resources } from "./resources.js";
import { systems } from "./systems.js";
import { worlds } from "./worlds.js";

const all = [entities, worlds, resources, changes, events, log, systems, clients, relations, history];

export const viewNamed = (name) => all.find((view) => view.name === name) ?? entities;
export const offeredViews = (overview) => all.filter((view) => view.offered?.(overview) ?? true);
