// Choosing a team, for callers that have more than one.
import { hasAllTeams, onlyTeam, session } from "../session.js";
import { field, input, refusal, select } from "../ui/fields.js";

/** Nothing lists every team, so a caller who has them all types one. `blank` labels no choice. */
export function teamField(chosen, blank) {
  const teams = session.caller.teamIds.map((team) => [team, team]);
  const control = hasAllTeams()
    ? input("teamId", chosen, { placeholder: blank })
    : select("teamId", [["", blank ?? "Choose a team"], ...teams], chosen);
  return field("Team", control);
}

export function chosenTeam(controls) {
  const team = onlyTeam() ?? controls.teamId.value.trim();
  if (!team) throw refusal("teamId", "say which team this is for.");
  return team;
}
