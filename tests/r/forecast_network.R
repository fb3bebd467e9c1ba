# Run by test_forecast_network.py, in a folder that holds events.csv. What it writes there is
# compared with Python's own answers.
source(reticulate::import("netforecast.r")$PREDICT_GRAPH)
keep <- function(table, name) write.csv(table, paste0(name, ".csv"), row.names = FALSE)
refusal <- function(code) tryCatch({code; "none"}, netforecast_error = conditionMessage)

events <- read.csv("events.csv", na.strings = "", encoding = "UTF-8")
events$day <- as.Date(events$day)
ids <- sort(unique(c(events$from, events$to)), method = "radix")
teams <- data.frame(node = ids, team = factor(c(NA, rep_len(c("x", "y"), length(ids) - 1))))

# A data frame: directed, weighted, with attributes.
forecast <- forecast_network(events, h = 2, period = "D", directed = TRUE, weight = "amount",
                             nodes = teams, level = 0.8, model = list(season = 1))
for (name in c("edges", "nodes", "links", "intervals")) keep(forecast[[name]], name)
keep(igraph::as_data_frame(forecast$graph), "graph")
vertices <- igraph::as_data_frame(forecast$graph, "vertices")
stopifnot(
  identical(forecast$time, max(events$day) + 2), igraph::is_directed(forecast$graph),
  identical(vertices[ids, "team"], as.character(teams$team)), !any(vertices[ids, "new"]),
  identical(predict(forecast, forecast$links[1:5, ]), forecast$links$probability[1:5]),
  identical(
    predict(forecast, with(forecast$links[1:5, ], data.frame(to = target, from = source))),
    forecast$links$probability[1:5]
  ),
  identical(
    forecast_network(events, period = as.difftime(1, units = "days"), time = "day")$time,
    forecast_network(events, period = "24h", time = "day")$time
  ),
  grepl("from data through 2020-01-10", capture.output(forecast)[1])
)
keep(igraph::as_data_frame(simulate(forecast, 2, seed = 3)[[2]]), "draw")
paths <- simulate(forecast, 3, seed = 0, paths = TRUE)
stopifnot(lengths(paths) == c(2, 2, 2), igraph::is_weighted(paths[[3]][[2]]))
drawn <- function(x) { set.seed(1); igraph::as_data_frame(simulate(x)[[1]]) }
saveRDS(forecast, "forecast.rds")
stopifnot(identical(drawn(readRDS("forecast.rds")), drawn(forecast)))

# The same waves as igraph graphs, dense and sparse matrices, and an array.
graphs <- lapply(split(events, events$day), function(day) {
  igraph::simplify(igraph::graph_from_data_frame(
    data.frame(day[1:2], weight = day$amount), vertices = data.frame(name = ids)
  ))
})
sparse <- lapply(graphs, igraph::as_adjacency_matrix, attr = "weight")
dense <- lapply(sparse, as.matrix)
links <- forecast_network(graphs)$links
keep(links, "waves")
for (waves in list(sparse, dense, simplify2array(dense))) {
  stopifnot(identical(forecast_network(waves, weight = TRUE)$links, links))
}
plain <- lapply(dense, function(x) unname(x + t(x) > 0))
plain[[3]][1, 2] <- plain[[3]][2, 1] <- NA
plain[2] <- list(NULL)
yearly <- forecast_network(plain, times = 2001:2010)
stopifnot(yearly$time == 2011, !igraph::is_directed(yearly$graph), yearly$nodes$node[1] == "1")

# Two sides with the same ids, in local time; groups.
events$day <- as.POSIXct(paste(events$day, "00:30"), tz = "Asia/Tokyo")
sided <- forecast_network(events, period = "D", bipartite = TRUE)
ends <- igraph::ends(sided$graph, igraph::E(sided$graph), names = FALSE)
type <- igraph::V(sided$graph)$type
stopifnot(sided$time == as.Date("2020-01-11"), type[ends[, 1]] != type[ends[, 2]], nrow(ends) > 0)
papers <- data.frame(year = 2001:2006)
papers$authors <- lapply(1:6, function(i) c(1e5, i, i + 1))
growing <- forecast_network(papers, members = "authors", period = 1, cumulative = TRUE)
stopifnot(predict(growing, cbind(1e5, 1)) == 1, "new-1" %in% igraph::V(growing$graph)$name)

blank <- events
blank$to[4] <- NA
warned <- tryCatch(
  forecast_network(blank, period = "D", unusable = "drop"),
  netforecast_warning = conditionMessage
)
writeLines(c(
  refusal(forecast_network(events)),
  refusal(forecast_network(blank, period = "D")),
  refusal(forecast_network(events, period = "D", directed = "yes")),
  refusal(forecast_network(events, period = "D", model = list(seasn = 7))),
  refusal(forecast_network(graphs[[1]])),
  refusal(forecast_network(graphs, h = 0)),
  refusal(simulate(forecast, 0)),
  refusal(predict(forecast, cbind("nobody", "NA"))),
  refusal(predict_graph(graphs)),
  warned
), "messages.txt")
