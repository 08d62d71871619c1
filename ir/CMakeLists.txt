gadc_component(ir gadc_diagnostics m)
