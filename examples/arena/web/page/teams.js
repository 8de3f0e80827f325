export const teams = [
  { name: "Amber", colour: "#f0b43f" },
  { name: "Azure", colour: "#549dff" },
  { name: "Jade", colour: "#3fd39d" },
  { name: "Rose", colour: "#f56a9f" },
];
