gadc_component(probes gadc_simplify)
