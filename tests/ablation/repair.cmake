flow_guard(diagnosis_citations vm/repair/diagnosis.cpp [[!offered.contains(cited)]] false)
flow_guard(repair_fence vm/repair/repair.cpp [[if (has_moved_on)]] [[if (false)]])
flow_ablated(diagnosis_citations)
flow_ablated(repair_fence)
