# Fits rpart with surrogates, and writes it as PMML in the layout of R's pmml package.
# Arguments: the training table, the target, the rows to predict. Prints the file, then the answers.
library(rpart)
given <- commandArgs(TRUE)
table <- read.csv(given[1], na.strings = "", stringsAsFactors = TRUE)
fit <- rpart(reformulate(".", given[2]), table, cp = 0.004, maxdepth = 4, maxcompete = 0)
frame <- fit$frame
ids <- as.integer(rownames(frame))
classes <- attr(fit, "ylevels")
first <- cumsum(c(1, frame$nsurrogate + (frame$var != "<leaf>")))
put <- function(...) cat(sprintf(...), sep = "\n")

test <- function(at, is_left) {
  name <- rownames(fit$splits)[at]
  way <- fit$splits[at, "ncat"]
  cut <- fit$splits[at, "index"]
  if (way < 2) {
    operator <- if ((way < 0) == is_left) "lessThan" else "greaterOrEqual"
    return(put('<SimplePredicate field="%s" operator="%s" value="%.17g"/>', name, operator, cut))
  }
  taken <- levels(table[[name]])[fit$csplit[cut, 1:way] == if (is_left) 1 else 3]
  put('<SimpleSetPredicate field="%s" booleanOperator="isIn"><Array type="string">', name)
  put("%s</Array></SimpleSetPredicate>", paste0('"', taken, '"', collapse = " "))
}

node <- function(id) {
  at <- match(id, ids)
  sons <- intersect(2 * id + 0:1, ids)
  usual <- sprintf(' defaultChild="%d"', sons[which.max(frame$n[match(sons, ids)])])
  score <- if (is.null(classes)) sprintf("%.17g", frame$yval[at]) else classes[frame$yval[at]]
  put('<Node id="%d" score="%s" recordCount="%d"%s>', id, score, frame$n[at], c(usual, "")[1])
  if (id == 1) put("<True/>") else {
    above <- match(id %/% 2, ids)
    if (frame$nsurrogate[above]) put('<CompoundPredicate booleanOperator="surrogate">')
    for (split in first[above] + 0:frame$nsurrogate[above]) test(split, id %% 2 == 0)
    if (frame$nsurrogate[above]) put("</CompoundPredicate>")
  }
  counts <- frame$yval2[at, 1 + seq_along(classes)]
  if (length(classes)) put('<ScoreDistribution value="%s" recordCount="%g"/>', classes, counts)
  for (son in sons) node(son)
  put("</Node>")
}

put('<PMML version="4.4" xmlns="http://www.dmg.org/PMML-4_4"><Header/><DataDictionary>')
for (name in names(table)) {
  kind <- if (is.factor(table[[name]])) c("categorical", "string") else c("continuous", "double")
  values <- paste(sprintf('<Value value="%s"/>', levels(table[[name]])), collapse = "")
  put('<DataField name="%s" optype="%s" dataType="%s">%s</DataField>', name, kind[1], kind[2], values)
}
put('</DataDictionary><TreeModel functionName="%s" algorithmName="rpart"', if (length(classes)) "classification" else "regression")
put('missingValueStrategy="defaultChild" noTrueChildStrategy="returnLastPrediction"><MiningSchema>')
put('<MiningField name="%s" usageType="%s"/>', names(table), ifelse(names(table) == given[2], "predicted", "active"))
put("</MiningSchema><Output>")
put('<OutputField name="Probability_%s" dataType="double" feature="probability" value="%s"/>', classes, classes)
put("</Output>")
node(1)
put("</TreeModel></PMML>")
rows <- read.csv(given[3], na.strings = "")
rows$region <- factor(rows$region, levels(table$region))
put("%s", as.character(predict(fit, rows, type = if (length(classes)) "class" else "vector")))
