showOverview();
showTable();
showChart();
showWorstFrames();
showFlames();
