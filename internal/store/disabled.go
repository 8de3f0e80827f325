package store

// DisabledTag names the tag of the entities that queries skip.
const DisabledTag = "orrery.disabled"
