gadc_component(entry gadc_derive)
