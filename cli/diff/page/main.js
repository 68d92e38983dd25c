// The page of a comparison.

showAnswer();
showChanges();
showComparisonTables();
if (!data.comparable) byId("answer").hidden = byId("tables").hidden = true;
showRuns();
